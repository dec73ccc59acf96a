"""What the affine reducers share."""

import numpy as np

from slidebox import AffineMap, Array, Floats, Pipeline
from slidebox.components import ParameterError


def mean_and_deviation(rows: Floats) -> tuple[Array, Array]:
    """Of each feature. A nearly constant one is not blown up, since it would be noise."""
    mean = rows.mean(axis=0, dtype=np.float64)
    chunks = np.array_split(rows, max(1, len(rows) // 256))  # to keep temporaries small
    squares = sum(np.square(chunk - mean).sum(axis=0) for chunk in chunks)
    deviation = np.sqrt(squares / max(len(rows) - 1, 1))
    return mean, np.maximum(deviation, 1e-3 * deviation.max() or 1.0)


def standardised_map(directions: Array, mean: Array, deviation: Array) -> AffineMap:
    """`(rows - mean) / deviation @ directions`, as one map."""
    matrix = directions / deviation[:, None]
    return AffineMap(np.ascontiguousarray(matrix, np.float32), (-mean @ matrix).astype(np.float32))


def require_enough_features(components: float, pipeline: Pipeline) -> None:
    if components > pipeline.feature_count:
        reason = f"is {components}, but the descriptor has only {pipeline.feature_count} features."
        raise ParameterError("components", reason)
