"""What a part learns from."""

import zlib
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from attrs import Factory, evolve, frozen

from slidebox.core.learner import Learner
from slidebox.core.pipeline import Pipeline
from slidebox.core.sample import Sample
from slidebox.core.settings import Training


@frozen(eq=False, kw_only=True)
class TrainingData:
    """The training images, and the pipeline that a part is being fitted for."""

    pipeline: Pipeline
    samples: Sequence[Sample]
    settings: Training = Factory(Training)
    seed: int = 0
    jobs: int = 1
    """Threads to use. The result must not depend on it."""
    quiet: bool = False
    """Whether to log nothing, as in one fold of many."""

    def generator(self, purpose: str, index: int = 0) -> np.random.Generator:
        """Random numbers that do not depend on which thread asks first."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), index])

    def images(self) -> list[Any]:
        """Every image of the samples, unread."""
        images: list[Any] = []
        for sample in self.samples:
            self.pipeline.scanner.each_image(sample.image, images.append)
        return images

    def with_fitted_parts(self) -> Self:
        """The same, after the pipeline's descriptor, scanner and suppressor have learned."""
        data = self
        for key, part in self.pipeline.parts().items():
            if isinstance(part, Learner):
                changes: dict[str, Any] = {key: part.fit(data)}
                data = evolve(data, pipeline=evolve(data.pipeline, **changes))
        return data
