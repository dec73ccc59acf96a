"""Histograms of gradients in an ONNX graph."""

from typing import Any

import numpy as np

from slidebox import Array, Floats
from slidebox.tracing import filtered, op
from slidebox_plugins.descriptors.gradients.pooling import Pooling
from slidebox_plugins.descriptors.gradients.votes import Taps, Voting, bin_scale


def traced_histograms(images: Array, voting: Voting, pooling: Pooling) -> Floats:
    """`histograms` of each image."""
    dx, dy, energy = _strongest_gradients(np.sqrt(images) if voting.root else images, voting)
    strength = np.sqrt(energy) if voting.power == 1 else energy ** (voting.power / 2)
    per_radian, origin = bin_scale(voting)
    position = (np.arctan2(dy, dx) * per_radian - origin) % voting.bins
    position = position if voting.interpolate else np.floor(position)
    # One bin more takes the votes that pass the last, and joins the first after pooling.
    distance = np.abs(position - np.arange(voting.bins + 1)[:, None, None])
    votes = op("HardSigmoid", distance, alpha=-1.0, beta=1.0) * strength  # 1 - distance, or 0

    weights = np.einsum("ay,bx->abyx", pooling.weights, pooling.weights)
    cells = len(weights) ** 2
    pooled = filtered(votes, weights.reshape(cells, *weights.shape[2:]), pooling.stride)
    first = pooled[:, :cells] + pooled[:, -cells:]
    by_bin: Floats = np.concatenate([first, pooled[:, cells:-cells]], axis=1)
    return by_bin[:, np.arange(voting.bins * cells).reshape(-1, cells).T.ravel()]


def _strongest_gradients(tones: Array, voting: Voting) -> list[Any]:
    """Along x and y, and the sum of their squares. Ties go to the last plane."""
    dx, dy = (
        filtered(tones, _mask(taps, voting.reach)) for taps in (voting.along_x, voting.along_y)
    )
    values = dx, dy, dx * dx + dy * dy
    best = [each[:, -1:] for each in values]
    for plane in range(tones.shape[1] - 2, -1, -1):
        own = [each[:, plane : plane + 1] for each in values]
        stronger = own[2] > best[2]
        best = [np.where(stronger, new, old) for new, old in zip(own, best, strict=True)]
    return best


def _mask(taps: Taps, reach: int) -> Array:
    mask = np.zeros((1, 2 * reach + 1, 2 * reach + 1))
    for x, y, weight in taps:
        mask[0, y + reach, x + reach] += weight
    return mask
