"""A cheap scorer that prunes windows for a costly one."""

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Features, Floats, LinearScorer, Scorer


@frozen(eq=False)
class Cascade(Scorer):
    """Windows that `first` puts under `cut` keep their order, far under the others."""

    first: LinearScorer
    cut: float
    second: Scorer

    @property
    def floor(self) -> float:
        return self.second.floor

    @property
    def boundary(self) -> float:
        return self.second.boundary

    def score(self, features: Features) -> Floats:
        scores = self.first.score(features) - np.float32(self.cut)
        (passed,) = (scores >= 0).nonzero()
        scores += np.float32(self.floor - 1)
        if len(passed):
            scores[passed] = self.second.score(features.take(passed))
        return scores

    def arrays(self) -> dict[str, Array]:
        return self.first.arrays() | self.second.arrays() | {"cut": np.array(self.cut)}

    def fold(self, matrix: Floats, offset: Floats) -> Cascade:
        second = AffineMap(matrix, offset).then(self.second)
        return Cascade(self.first.fold(matrix, offset), self.cut, second)

    def template(self) -> Floats:
        return self.first.weights
