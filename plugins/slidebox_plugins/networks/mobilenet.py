"""MobileNetV3 (Howard et al., 2019) as an ONNX graph, from weights in timm's layout.

Channel counts, kernel sizes and which blocks have squeeze-and-excitation are read off the weights.
Batch normalisation is folded into the convolutions. Tensors are named after timm's modules.
"""

from collections.abc import Mapping
from itertools import count
from typing import TYPE_CHECKING, Any

import numpy as np
from attrs import frozen

from slidebox import Array

if TYPE_CHECKING:
    from onnx import ModelProto

EPSILON = 1e-5
OPSET, IR_VERSION = 17, 8


@frozen
class MobileNet:
    """What the weights do not tell of a variant."""

    strides: tuple[int, ...]
    """Of the first block in each stage."""
    relu_stages: int
    """The stages that use ReLU, before those that use hard swish."""

    def model(self, weights: Mapping[str, Array]) -> ModelProto:
        """The network without its classifier. It takes `image`, normalised and channels first."""
        graph = _Graph(weights)
        value = graph.convolution("image", "conv_stem", "bn1", "HardSwish", stride=2)
        for stage, stride in enumerate(self.strides):
            activation = "Relu" if stage < self.relu_stages else "HardSwish"
            for block in count():
                if f"blocks.{stage}.{block}.conv_dw.weight" not in weights:
                    break
                name = f"blocks.{stage}.{block}"
                value = graph.block(value, name, activation, 1 if block else stride)
        last = f"blocks.{len(self.strides)}.0"
        value = graph.convolution(value, f"{last}.conv", f"{last}.bn1", "HardSwish")
        return graph.model(graph.node("Identity", [value], last))


class _Graph:
    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []
        self.constants: dict[str, Array] = {}

    def node(self, operator: str, inputs: list[str], output: str, **attributes: Any) -> str:
        from onnx.helper import make_node

        self.nodes.append(make_node(operator, inputs, [output], **attributes))
        return output

    def convolution(
        self, value: str, name: str, norm: str | None, activation: str | None, stride: int = 1
    ) -> str:
        filters = self.weights[f"{name}.weight"]
        if norm:
            gain, shift, mean, variance = (
                self.weights[f"{norm}.{key}"]
                for key in ("weight", "bias", "running_mean", "running_var")
            )
            gain = gain / np.sqrt(variance + EPSILON)
            filters, bias = filters * gain[:, None, None, None], shift - mean * gain
        else:
            bias = self.weights[f"{name}.bias"]
        self.constants |= {f"{name}.weight": filters, f"{name}.bias": bias}
        side, result = filters.shape[2], norm or f"{name}.activated"
        value = self.node(
            "Conv",
            [value, f"{name}.weight", f"{name}.bias"],
            name if activation else result,
            kernel_shape=[side] * 2,
            strides=[stride] * 2,
            pads=[side // 2] * 4,
            group=len(filters) if name.endswith("_dw") else 1,
        )
        return self.node(activation, [value], result) if activation else value

    def block(self, source: str, name: str, activation: str, stride: int) -> str:
        """Expand (but for the first block), filter each channel, gate, and project."""
        expands = f"{name}.conv_pwl.weight" in self.weights
        norms, value = (f"{name}.bn{number}" for number in count(1)), source
        if expands:
            value = self.convolution(value, f"{name}.conv_pw", next(norms), activation)
        value = self.convolution(value, f"{name}.conv_dw", next(norms), activation, stride)
        if f"{name}.se.conv_reduce.weight" in self.weights:
            value = self.excitation(value, f"{name}.se")
        projection = f"{name}.conv_pwl" if expands else f"{name}.conv_pw"
        value = self.convolution(value, projection, next(norms), None)
        channels_in = self.weights[f"{name}.conv_pw.weight"].shape[1]
        if stride == 1 and len(self.weights[f"{projection}.weight"]) == channels_in:
            return self.node("Add", [value, source], name)
        return self.node("Identity", [value], name)

    def excitation(self, value: str, name: str) -> str:
        gate = self.node("GlobalAveragePool", [value], f"{name}.mean")
        gate = self.convolution(gate, f"{name}.conv_reduce", None, "Relu")
        gate = self.convolution(gate, f"{name}.conv_expand", None, None)
        gate = self.node("HardSigmoid", [gate], f"{name}.gate", alpha=1 / 6, beta=0.5)
        return self.node("Mul", [value, gate], name)

    def model(self, output: str) -> ModelProto:
        from onnx import TensorProto, helper, numpy_helper

        shape: list[str | int] = ["batch", 3, "height", "width"]
        graph = helper.make_graph(
            self.nodes,
            "mobilenetv3",
            [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            [numpy_helper.from_array(v.astype(np.float32), k) for k, v in self.constants.items()],
        )
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
