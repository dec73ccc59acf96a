"""A plain stack of convolutions without padding, and the kernel that runs it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from slidebox import Array, Floats, inner_kernel, kernel, lanes
from slidebox.components import for_kernel, stored_array
from slidebox.kernels import Lanes, round_up
from slidebox.tracing import op

OUTPUTS = 4
"""The score, the shift in x and y, and the logarithm of the size."""
BLOCK = 16
"""Filters are computed in whole blocks, so a multiple of this wastes nothing."""
PIXELS = 8


class Layer(NamedTuple):
    """The shape of one convolution."""

    filters: int
    height: int
    width: int
    channels: int
    stride: int


class Network:
    """A ReLU follows each layer but the last. Weights are (filters, height, width, channels)."""

    def __init__(
        self, layers: Sequence[Layer], weights: Sequence[Array], biases: Sequence[Array]
    ) -> None:
        # Half precision halves the model file. It is rounded here, so that saving changes nothing.
        self.layers = tuple(layers)
        self.weights = [np.asarray(each, np.float16) for each in weights]
        self.biases = [np.asarray(each, np.float32) for each in biases]
        self._blocks = [_in_blocks(*pair) for pair in zip(self.weights, self.biases, strict=True)]

    def arrays(self) -> dict[str, Array]:
        named: dict[str, Sequence[Array]] = {"weights": self.weights, "biases": self.biases}
        return {f"{name}{i}": array for name in named for i, array in enumerate(named[name])}

    @classmethod
    def restore(cls, layers: Sequence[Layer], arrays: Mapping[str, Array]) -> Self:
        weights, biases = [], []
        for index, layer in enumerate(layers):
            weights.append(stored_array(arrays, f"weights{index}", layer[:4], np.float16))
            biases.append(stored_array(arrays, f"biases{index}", layer[:1]))
        return cls(layers, weights, biases)

    def __call__(self, images: Floats) -> Floats:
        """(count, channels, height, width) to (count, rows, columns, `OUTPUTS`)."""
        values = for_kernel(images, np.float32)
        for index, (layer, blocks) in enumerate(zip(self.layers, self._blocks, strict=True)):
            least = 0.0 if index < len(self.layers) - 1 else -np.inf
            values = _convolve(values, index == 0, *layer[1:], *blocks, least)
        return values[..., :OUTPUTS]

    def traced(self, images: Floats) -> Floats:
        """The same in an ONNX graph."""
        for layer, weights, biases in zip(self.layers, self.weights, self.biases, strict=True):
            strides = layer.stride, layer.stride
            images = op("Conv", images, weights.transpose(0, 3, 1, 2), biases, strides=strides)
            images = images if layer is self.layers[-1] else op("Relu", images)
        return images.transpose(0, 2, 3, 1)


def _in_blocks(weights: Array, biases: Floats) -> tuple[Floats, Floats]:
    """As (block, tap, filter), with filters of zeros to fill the last block."""
    spare = -len(weights) % BLOCK
    blocks = np.pad(weights.reshape(len(weights), -1), [(0, spare), (0, 0)])
    blocks = blocks.reshape(-1, BLOCK, blocks.shape[1]).swapaxes(1, 2)
    flat = _aligned(blocks.size)
    flat[:] = blocks.reshape(-1)
    return flat, np.pad(biases, (0, spare))


@kernel
def _convolve(
    images: Floats,
    planar: bool,
    height: int,
    width: int,
    channels: int,
    stride: int,
    weights: Floats,
    biases: Floats,
    least: float,
) -> Floats:
    """Channels come last in the result, and in `images` unless they are `planar`.

    Filters lie across the lanes, and `PIXELS` pixels at a time share each load of weights.
    """
    values, (n, a, b, c) = images.reshape(-1), images.shape
    shape = (n, b, c, a) if planar else (n, a, b, c)
    pitches = (a * b * c, c, 1, b * c) if planar else (a * b * c, b * c, c, 1)
    if shape[1] < height or shape[2] < width or shape[3] < channels:
        raise ValueError("The image is smaller than the network's window, or lacks channels.")
    rows, columns = (shape[1] - height) // stride + 1, (shape[2] - width) // stride + 1
    taps = _offsets((height, width, channels), (pitches[1], pitches[2], pitches[3]))
    corners = _offsets(
        (shape[0], rows, columns), (pitches[0], stride * pitches[1], stride * pitches[2])
    )
    filters, count = len(biases), shape[0] * rows * columns
    taps, out = taps[: height * width * channels], _aligned(len(corners) * filters)
    for first in range(0, filters, lanes.COUNT):
        own = weights[first // BLOCK * BLOCK * len(taps) + first % BLOCK :]
        for pixel in range(0, count, PIXELS):
            sums = _sums(values, corners, pixel, taps, own, lanes.load(biases, first))
            for index in range(PIXELS):
                total = lanes.where(sums[index] > least, sums[index], least)
                lanes.store(out, (pixel + index) * filters + first, total)
    return out[: count * filters].reshape(shape[0], rows, columns, filters)


@kernel
def _offsets(shape: tuple[int, int, int], pitches: tuple[int, int, int]) -> Array:
    """Where each element of such an array is. Zeros follow, up to a multiple of `PIXELS`."""
    offsets, at = np.zeros(round_up(shape[0] * shape[1] * shape[2], PIXELS), np.uint64), 0
    for i in range(shape[0]):
        for j in range(shape[1]):
            for k in range(shape[2]):
                offsets[at + k] = i * pitches[0] + j * pitches[1] + k * pitches[2]
            at += shape[2]
    return offsets


@inner_kernel
def _sums(
    values: Floats, corners: Array, pixel: int, taps: Array, weights: Floats, bias: Lanes
) -> tuple[Lanes, ...]:
    """Written out, so that the sums stay in registers."""
    at = corners[pixel:]
    a, b, c, d = values[at[0] :], values[at[1] :], values[at[2] :], values[at[3] :]
    e, f, g, h = values[at[4] :], values[at[5] :], values[at[6] :], values[at[7] :]
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = bias
    for index in range(len(taps)):
        tap, weight = taps[index], lanes.load(weights, index * BLOCK)
        s0, s1 = s0 + weight * a[tap], s1 + weight * b[tap]
        s2, s3 = s2 + weight * c[tap], s3 + weight * d[tap]
        s4, s5 = s4 + weight * e[tap], s5 + weight * f[tap]
        s6, s7 = s6 + weight * g[tap], s7 + weight * h[tap]
    return s0, s1, s2, s3, s4, s5, s6, s7


@kernel
def _aligned(count: int) -> Floats:
    """Unset floats from the start of a cache line, since a vector across two is slow."""
    room = np.empty(count + 16, np.float32)
    start = -np.int64(room.ctypes.data // 4) % 16
    return room[start : start + count]
