"""A scorer behind a reducer, which spares most windows most of the components."""

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Features, Floats, Rows, Scorer
from slidebox.components import JoinedScorer


@frozen(eq=False)
class Screened(JoinedScorer):
    """Equals `scorer` on the components of `whole`, each of which costs as much as a filter.

    `screen` reads only the components of `few`. Where it gives a score under the floor, that
    must be the score that `scorer` would give.
    """

    few: AffineMap
    screen: Scorer
    whole: AffineMap

    def score(self, features: Features) -> Floats:
        return np.concatenate([self._score(batch) for batch in features.batches()])

    def _score(self, rows: Floats) -> Floats:
        scores = self.screen.score(Rows(self.few.apply(rows)))
        passed = scores >= self.floor
        scores[passed] = self.scorer.score(Rows(self.whole.apply(rows[passed])))
        return scores
