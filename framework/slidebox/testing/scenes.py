"""A small training set, for the components that learn from images."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import attrs
import numpy as np
from attrs import evolve
from PIL import Image

from slidebox.core.component import Component
from slidebox.core.sample import Sample
from slidebox.core.settings import Training
from slidebox.core.training_data import TrainingData
from slidebox.core.window import Window
from slidebox.detectors.stage import StageData
from slidebox.specs.alone import pipeline_around
from slidebox.specs.files import load_spec
from slidebox.support.arrays import Array
from slidebox.training.loop import bootstrap

FILES_REMEDY = "Read the input with `Picture` or `slidebox.images.read_image`; it is often a path."


@contextmanager
def as_file(image: Array) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        Image.fromarray(image).save(path := Path(folder, "image.png"))
        yield path


def scene(seed: int, window: Window) -> Sample:
    """Coloured noise, with one bright frame around a red middle."""
    rng = np.random.default_rng(seed)
    size = (np.multiply(window.object, rng.uniform(1, 1.4))).astype(int)
    extent = np.multiply(window.size, 3)
    image = rng.integers(40, 160, (*(extent[::-1] // 6 + 1), 3), np.uint8).repeat(6, 0).repeat(6, 1)
    (x, y), (width, height) = rng.integers(extent - size), size
    image[y : y + height, x : x + width] = 240
    image[y + 4 : y + height - 4, x + 4 : x + width - 4] = 200, 30, 30
    return Sample(f"scene-{seed}", image, [[x, y, x + width, y + height]], ["frame"])


def training_data(window: Window, *components: Component) -> TrainingData:
    """For a pipeline of these components and the default ones."""
    return TrainingData(
        pipeline=pipeline_around(window, *components),
        samples=[scene(seed, window) for seed in range(8)],
        settings=Training(random_negatives=100, rounds=0),
        quiet=True,
    )


@cache
def stage_data(window: Window) -> StageData:
    """With a trained scan of the default parts, that passes on all that is above its floor."""
    data, protocols = training_data(window), load_spec({"window": window}).evaluation.protocols
    detector = evolve(bootstrap(data).detector, label="frame", cut=-1.0)
    validation = [scene(seed, window) for seed in range(8, 12)]
    return StageData(
        **attrs.asdict(data, recurse=False),
        detector=detector,
        validation=validation,
        validation_found=[detector.candidates(sample.image) for sample in validation],
        judge=protocols[0].judge_singly,
    )
