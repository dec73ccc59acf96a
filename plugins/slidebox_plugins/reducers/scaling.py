"""A scale and a shift of each feature, which a linear filter can take in."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from slidebox import Array, Features, Floats, Indices, Scorer
from slidebox.components import JoinedScorer

MAX_SHIFT = 1000
"""Where a nearly constant feature is blown up further, a filter's sum would lose its precision."""


@frozen(eq=False)
class Scaling(JoinedScorer):
    """`scorer` on `rows * scale + shift`."""

    scale: Floats
    shift: Floats

    @classmethod
    def of(cls, transform: Callable[[Array], Array], width: int, scorer: Scorer) -> Scaling | None:
        """From a `transform` that is known to be of that form, unless it shifts too far."""
        at_zero, at_one = transform(np.repeat([[0.0], [1.0]], width, axis=1))
        if np.abs(at_zero).max() > MAX_SHIFT:
            return None
        return cls(scorer, (at_one - at_zero).astype(np.float32), at_zero.astype(np.float32))

    def score(self, features: Features) -> Floats:
        return self.scorer.score(_Scaled(features, self.scale, self.shift))


@frozen(eq=False)
class _Scaled(Features):
    plain: Features
    scale: Floats
    shift: Floats

    def __len__(self) -> int:
        return len(self.plain)

    @property
    def width(self) -> int:
        return self.plain.width

    def rows(self, indices: Indices) -> Floats:
        rows = self.plain.rows(indices) * self.scale
        rows += self.shift
        return rows

    def dot(self, weights: Floats) -> Floats:
        scores: Floats = self.plain.dot(weights * self.scale) + self.shift @ weights
        return scores
