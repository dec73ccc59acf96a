"""Which pixels a convolutional network's output depends on, so that windows can share one run."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from slidebox_plugins.networks.graph import Session, cut

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

SLIDING = {"Conv", "MaxPool", "AveragePool"}
POINTWISE = {
    *("Add", "Sub", "Mul", "Div", "Max", "Min", "Abs", "Neg", "Sqrt", "Pow", "Erf", "Identity"),
    *("Relu", "LeakyRelu", "PRelu", "Elu", "Gelu", "Clip", "Tanh", "Sigmoid", "Softplus"),
    *("HardSigmoid", "HardSwish", "BatchNormalization", "Concat"),
}


class Field(NamedTuple):
    """Along either axis, cell `i` depends on pixels `i * stride + first` to `i * stride + last`."""

    stride: int
    first: int
    last: int


def receptive_field(model: ModelProto) -> Field | None:
    """Of the graph's first output, or None unless it is a map of cells that see only so far."""
    fields = {model.graph.input[0].name: Field(1, 0, 0)}
    kernels = {tensor.name: list(tensor.dims[2:]) for tensor in model.graph.initializer}
    for node in model.graph.node:
        if not (inputs := [fields[name] for name in node.input if name in fields]):
            continue  # a constant
        if (field := _after(node, inputs, kernels)) is None:
            return None
        fields[node.output[0]] = field
    return fields.get(model.graph.output[0].name)


def _after(node: NodeProto, inputs: list[Field], kernels: dict[str, list[int]]) -> Field | None:
    from onnx.helper import get_attribute_value

    settings = {attribute.name: get_attribute_value(attribute) for attribute in node.attribute}
    strides, firsts, lasts = zip(*inputs, strict=True)
    field = Field(strides[0], min(firsts), max(lasts))
    if node.op_type in POINTWISE:
        return field if len(set(strides)) == 1 and settings.get("axis", 1) == 1 else None
    if node.op_type not in SLIDING or len(inputs) > 1:
        return None
    kernel = settings.get("kernel_shape") or kernels.get(
        node.input[-1 if len(node.input) < 3 else 1]
    )
    steps, pads = settings.get("strides", [1]), settings.get("pads", [0])[:2]
    if not kernel or len(set(steps)) > 1 or b"SAME" in settings.get("auto_pad", b""):
        return None
    reach = (max(kernel) - 1) * max(settings.get("dilations", [1]))
    return Field(
        field.stride * steps[0],
        field.first - max(pads) * field.stride,
        field.last + (reach - min(pads)) * field.stride,
    )


def with_fixed_means(model: ModelProto) -> ModelProto:
    """The backbone with a constant for each mean over the whole image.

    Squeeze-and-excitation weighs channels by such means, which would tie a window's features to
    all else in the picture. The constants are the means on generated texture.
    """
    from onnx import helper, numpy_helper

    means = [node.output[0] for node in model.graph.node if node.op_type == "GlobalAveragePool"]
    if not means:
        return model
    values = Session(cut(model, means)).run(_texture())
    constants = [
        helper.make_node("Constant", [], [name], value=numpy_helper.from_array(value))
        for name, value in zip(means, values, strict=True)
    ]
    return cut(model, [value.name for value in model.graph.output], constants)


def _texture() -> np.ndarray:
    """Overlapping squares of all sizes: the dead leaves model of natural images."""
    rng, image = np.random.RandomState(0), np.zeros((1, 3, 256, 256), np.float32)
    for side in np.sort(4 / np.sqrt(rng.uniform(1e-3, 1, 1500)).astype(np.float32))[::-1]:
        (x, y), colour = rng.randint(256, size=2), rng.normal(rng.normal(), 0.3, (3, 1, 1))
        image[0, :, y : y + int(side), x : x + int(side)] = colour
    return image
