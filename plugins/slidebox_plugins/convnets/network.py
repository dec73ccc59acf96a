"""A plain stack of convolutions without padding."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from slidebox import Array, Floats
from slidebox.components import for_kernel, stored_array
from slidebox.tracing import op
from slidebox_plugins.convnets.convolution import Packed, convolve
from slidebox_plugins.convnets.fixed_point import LIMIT

OUTPUTS = 4
"""The score, the shift in x and y, and the logarithm of the size."""


class Layer(NamedTuple):
    """The shape of one convolution."""

    filters: int
    height: int
    width: int
    channels: int
    stride: int


class Network:
    """The output of each layer but the last is clipped from 0 to `LIMIT`.

    Weights are (filters, height, width, channels). The first layer's width is even.
    """

    def __init__(
        self, layers: Sequence[Layer], weights: Sequence[Array], biases: Sequence[Array]
    ) -> None:
        # Half precision halves the model file. It is rounded here, so that saving changes nothing.
        self.layers = tuple(layers)
        self.weights = [np.asarray(each, np.float16) for each in weights]
        self.biases = [np.asarray(each, np.float32) for each in biases]
        strides = [layer.stride for layer in layers]
        self._packed = Packed.of(self.weights, self.biases, strides)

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

    def __call__(self, images: Array) -> Floats:
        """Fixed-point (count, channels, height, width) to (count, rows, columns, `OUTPUTS`)."""
        return convolve(for_kernel(images, np.int16), *self._packed, OUTPUTS)

    def traced(self, images: Floats) -> Floats:
        """The same in an ONNX graph, in floats."""
        for layer, weights, biases in zip(self.layers, self.weights, self.biases, strict=True):
            strides = layer.stride, layer.stride
            images = op("Conv", images, weights.transpose(0, 3, 1, 2), biases, strides=strides)
            images = images if layer is self.layers[-1] else np.clip(images, 0, LIMIT)
        return images.transpose(0, 2, 3, 1)
