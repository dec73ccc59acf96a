"""What stages share that add a second score to the scan's."""

import numpy as np

from slidebox import Array, Stage
from slidebox.components import PlattScaling, StageData


class FusingStage(Stage):
    """Gives the log-odds of an object, from the score so far and one of its own."""

    needs_validation = True
    weight: float
    survivors: float

    @property
    def floor(self) -> float:
        return -30.0

    @property
    def boundary(self) -> float:
        return 0.0

    def cut(self, data: StageData) -> float:
        return data.score_reached_by(self.survivors)

    def fusion_weights(self, table: Array, otherwise: Array) -> Array:
        """The weights of the two scores and a bias, or `otherwise` without both hits and misses.

        `table` has a row for each validation box: both scores, and what `StageData.judge` said.
        """
        table = table[~np.isnan(table[:, 2])]
        scores, hits = table[:, :2], table[:, 2] > 0
        if hits.all() or not hits.any():
            return otherwise
        # Not fitted: a few hundred boxes fix the two scores' spreads well, but not their merits.
        weights = np.array([1, self.weight]) / scores.std(axis=0).clip(min=1e-6)
        odds = PlattScaling.fit(scores @ weights, hits)
        return np.append(odds.slope * weights, odds.offset)
