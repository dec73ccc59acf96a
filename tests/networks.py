"""Small generated networks."""

from functools import cache

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from slidebox_plugins.networks.pretrained import BACKBONES


def graph_of(nodes, constants=(), shape=("n", 3, "h", "w")):
    """From `image` to the last node's output."""
    graph = helper.make_graph(
        nodes,
        "toy",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(nodes[-1].output[0], TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.float32(v), name) for name, v in dict(constants).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


@cache
def generated_backbone(name):
    """The named architecture with few channels, and weights that keep the activations' size."""
    rng, weights = np.random.default_rng(0), {}

    def layer(name, norm, outputs, inputs, side=1):
        shape = outputs, inputs, side, side
        weights[f"{name}.weight"] = rng.normal(0, (1.3 / np.prod(shape[1:])) ** 0.5, shape)
        weights[f"{name}.bias"] = np.ones(outputs)
        for key in ("weight", "bias", "running_mean", "running_var") if norm else ():
            weights[f"{norm}.{key}"] = np.full(outputs, float(key in ("weight", "running_var")))

    architecture = BACKBONES[name].architecture
    layer("conv_stem", "bn1", 8, 3, 3)
    for stage, blocks in zip(range(len(architecture.strides)), (1, 2, 3, 4, 2, 1), strict=False):
        for block in (f"blocks.{stage}.{index}" for index in range(blocks)):
            layer(f"{block}.conv_pw", f"{block}.bn1", 16, 8)
            layer(f"{block}.conv_dw", f"{block}.bn2", 16, 1, 3)
            layer(f"{block}.conv_pwl", f"{block}.bn3", 8, 16)
            if stage == 0:
                layer(f"{block}.se.conv_reduce", None, 4, 16)
                layer(f"{block}.se.conv_expand", None, 16, 4)
    last = f"blocks.{len(architecture.strides)}.0"
    layer(f"{last}.conv", f"{last}.bn1", 16, 8)
    return architecture.model(weights)
