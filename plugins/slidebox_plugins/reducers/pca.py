"""Principal component analysis."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Pipeline, Reducer, TrainingSet, parameter
from slidebox.components import ParameterError
from slidebox_plugins.reducers.standardise import (
    mean_and_deviation,
    require_enough_features,
    standardised_map,
)


@frozen(kw_only=True)
class Pca(Reducer):
    """The directions of most variance. With a linear classifier, it costs nothing in a scan."""

    name = "pca"

    components: int | float = parameter(
        0.9, "A count, or a share of the variance below 1.", above=0
    )
    standardise: bool = parameter(False, "Give every feature the same variance first.")
    max_rows: int = parameter(10_000, "The most training windows to look at.", at_least=10)

    def check(self, pipeline: Pipeline) -> None:
        if isinstance(self.components, float) and self.components >= 1:
            raise ParameterError("components", "must be a whole number, or a share below 1.")
        require_enough_features(self.components, pipeline)

    def fit(self, examples: TrainingSet) -> AffineMap:
        from sklearn.decomposition import PCA

        rng, count = np.random.default_rng(examples.seed), len(examples.rows)
        rows = examples.rows[np.sort(rng.permutation(count)[: self.max_rows])]
        mean, deviation = mean_and_deviation(rows)
        deviation = deviation if self.standardise else np.ones(len(mean))
        rows -= mean.astype(np.float32)
        rows /= deviation.astype(np.float32)
        wanted = min(self.components, *rows.shape)
        exact = "covariance_eigh" if len(rows) > rows.shape[1] else "full"
        solver = "randomized" if 1 <= wanted < min(rows.shape) / 8 else exact
        wanted = wanted if rows.any() else 1  # no variance has no share
        with np.errstate(invalid="ignore"):
            pca = PCA(wanted, svd_solver=solver, copy=False, random_state=examples.seed).fit(rows)
        return standardised_map(pca.components_.T, mean, deviation)

    def restore(self, arrays: Mapping[str, Array], width: int) -> AffineMap:
        return AffineMap.restore(arrays, width)
