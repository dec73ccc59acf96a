"""Principal component analysis."""

from collections.abc import Mapping

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Floats, Pipeline, Reducer, TrainingSet, parameter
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
        from sklearn.utils.extmath import randomized_svd, svd_flip

        rng, count = np.random.default_rng(examples.seed), len(examples.rows)
        rows = examples.rows[np.sort(rng.permutation(count)[: self.max_rows])]
        mean, deviation = mean_and_deviation(rows)
        deviation = deviation if self.standardise else np.ones(len(mean))
        rows -= mean.astype(np.float32)
        rows /= deviation.astype(np.float32)
        wanted = min(self.components, *rows.shape)
        if 1 <= wanted < min(rows.shape) / 8:
            directions = randomized_svd(rows, wanted, random_state=examples.seed)[2].T
        else:
            directions = _exact_directions(rows, wanted)
        svd_flip(directions, None)  # either sign would do, and this one is scikit-learn's
        return standardised_map(directions, mean, deviation)

    def restore(self, arrays: Mapping[str, Array], width: int) -> AffineMap:
        return AffineMap.restore(arrays, width)


def _exact_directions(centred: Floats, wanted: float) -> Floats:
    """From the smaller of the rows' two products with themselves, in single precision.

    scikit-learn's exact solvers take several times as long, most of all with fewer rows than
    features.
    """
    from scipy.linalg import eigh, qr

    wide = len(centred) < centred.shape[1]
    products = centred @ centred.T if wide else centred.T @ centred
    variances, vectors = eigh(products, overwrite_a=True, driver="evd")
    if wanted < 1:
        explained = variances[::-1].clip(min=0).cumsum(dtype=np.float64)
        wanted = int(np.searchsorted(explained, wanted * explained[-1])) + 1
    leading = np.ascontiguousarray(vectors[:, ::-1][:, : int(wanted)])
    return np.asarray(qr(centred.T @ leading, mode="economic")[0]) if wide else leading
