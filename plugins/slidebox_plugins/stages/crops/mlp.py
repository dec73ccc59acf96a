"""A network of one hidden layer that scores a box and moves it.

scikit-learn's has one loss for all outputs and rows, so it would take two networks, and it spends
most of its time outside the matrix products.
"""

import numpy as np

from slidebox import AffineMap, Array, Floats, kernel
from slidebox.components import Mask

BATCH, WARM_UP = 128, 20
RATES = 1e-3, 3e-3, 3e-3, 3e-3
"""For the weights and the bias of each layer."""
WEIGHT_DECAY, MOMENTUM, MEMORY = 0.05, 0.9, 0.99
HUBER, SCORE_WEIGHT = 0.35, 1.2


def fit_mlp(
    rows: Floats,
    chances: Array,
    moves: Array,
    movable: Mask,
    hidden: int,
    steps: int,
    rng: np.random.Generator,
) -> tuple[AffineMap, AffineMap]:
    """The layers before and after a ReLU. The outputs are the log-odds and then the moves.

    AdamW minimises the cross-entropy with `chances`, plus Huber's loss on the `movable` rows.
    """
    from scipy.special import expit  # slow to import, and detection does without

    count, width = rows.shape
    gain, outputs = np.float32(np.sqrt(width)), 1 + moves.shape[1]  # for features of variance 1
    first = rng.standard_normal((width, hidden), np.float32) * (0.5 / gain)
    second = rng.standard_normal((hidden, outputs), np.float32) * np.float32(0.02)
    weights = [first, np.zeros(hidden, np.float32), second, np.zeros(outputs, np.float32)]
    moments = [np.zeros((2, part.size), np.float32) for part in weights]
    targets = np.column_stack([chances, moves]).astype(np.float32)
    order = np.concatenate([rng.permutation(count) for _ in range(steps * BATCH // count + 1)])
    for step in range(1, steps + 1):
        batch = order[(step - 1) * BATCH : step * BATCH]
        inputs = rows[batch]
        units = np.maximum(inputs @ first * gain + weights[1], 0)
        errors = units @ second + weights[3]
        errors[:, 0] = SCORE_WEIGHT * (expit(errors[:, 0]) - targets[batch, 0])
        errors[:, 1:] = (errors[:, 1:] - targets[batch, 1:]).clip(-HUBER, HUBER) * movable[
            batch, None
        ]
        back = errors @ second.T * (units > 0)
        slopes = inputs.T @ back, back.sum(axis=0), units.T @ errors, errors.sum(axis=0)
        schedule = min(step / WARM_UP, 1) * (1 - step / (steps + 1))
        for part, slope, moment, rate in zip(weights, slopes, moments, RATES, strict=True):
            _adam(
                part.ravel(), slope.ravel(), moment[0], moment[1], rate * schedule, 1 - MEMORY**step
            )
    return AffineMap(first * gain, weights[1]), AffineMap(second, weights[3])


@kernel
def _adam(
    weights: Floats, slopes: Floats, means: Floats, squares: Floats, rate: float, filled: float
) -> None:
    f = np.float32
    step, decay = f(rate * np.sqrt(filled)), f(1 - rate * WEIGHT_DECAY)
    for i in range(len(weights)):
        # The constants keep both averages off denormal numbers, which are slow.
        means[i] = f(MOMENTUM) * means[i] + f(1 - MOMENTUM) * slopes[i] + f(1e-20)
        squares[i] = f(MEMORY) * squares[i] + f(1 - MEMORY) * slopes[i] * slopes[i] + f(1e-16)
        weights[i] = decay * weights[i] - step * means[i] / np.sqrt(squares[i])
