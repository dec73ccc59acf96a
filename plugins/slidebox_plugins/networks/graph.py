"""Reading, cutting and running an ONNX graph that may come from anyone."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from slidebox import Floats, SlideboxError

if TYPE_CHECKING:
    from onnx import ModelProto, NodeProto

STANDARD_DOMAINS = "", "ai.onnx"
FATAL_ONLY = 4


def parse(content: bytes) -> ModelProto:
    """A graph that is whole in itself and sure to end: no outside files, loops or custom code."""
    import onnx

    try:
        model: ModelProto = onnx.ModelProto.FromString(content)
    except Exception:  # protobuf raises several kinds
        raise SlideboxError("it is not an ONNX file") from None
    graph = model.graph
    if not graph.node:
        raise SlideboxError("it is not an ONNX file, or has no operators")
    if model.functions:
        raise SlideboxError("it defines functions of its own; export it with them inlined")
    tensors, sparse = list(graph.initializer), list(graph.sparse_initializer)
    for node in graph.node:
        if node.domain not in STANDARD_DOMAINS:
            raise SlideboxError(f"its operator {node.op_type!r} is not standard ONNX")
        for attribute in node.attribute:
            if attribute.HasField("g") or attribute.graphs:
                raise SlideboxError(f"its operator {node.op_type!r} holds a loop or a branch")
            tensors += [attribute.t, *attribute.tensors]
            sparse += [attribute.sparse_tensor, *attribute.sparse_tensors]
    tensors += [part for tensor in sparse for part in (tensor.values, tensor.indices)]
    if any(tensor.external_data or tensor.data_location for tensor in tensors):
        raise SlideboxError("it names outside files; save it with its weights inside")
    return model


def cut(model: ModelProto, outputs: Sequence[str], nodes: Sequence[NodeProto] = ()) -> ModelProto:
    """What it takes to compute these tensors, for an image of any size.

    `nodes` replace those that have the same outputs.
    """
    from onnx import TensorProto, helper

    graph, replaced = model.graph, {node.output[0]: node for node in nodes}
    known = [name for node in graph.node for name in node.output]
    if unknown := [name for name in outputs if name not in known]:
        raise SlideboxError(f"it has no tensor '{unknown[0]}'. {_nearest(unknown[0], model)}")
    needed, kept = set(outputs), []
    for node in reversed(graph.node):
        if needed.intersection(node.output):
            kept.append(replaced.get(node.output[0], node))
            needed.update(kept[-1].input)
    weights = [tensor for tensor in graph.initializer if tensor.name in needed]
    needed -= {tensor.name for tensor in weights}
    inputs = [value for value in graph.input if value.name in needed]
    sides = inputs[0].type.tensor_type.shape.dim if len(inputs) == 1 else []
    if len(sides) != 4 or sides[1].dim_value not in (1, 3):
        raise SlideboxError("it must take one input, of (batch, 1 or 3 channels, height, width)")
    # A graph that was exported for one image at a time often has that 1 among its constants.
    shape = [1 if sides[0].dim_value else "batch", sides[1].dim_value, "height", "width"]
    part = helper.make_graph(
        kept[::-1],
        "features",
        [helper.make_tensor_value_info(inputs[0].name, TensorProto.FLOAT, shape)],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        weights,
    )
    return helper.make_model(part, opset_imports=model.opset_import, ir_version=model.ir_version)


def _nearest(name: str, model: ModelProto) -> str:
    from difflib import get_close_matches

    tensors = [name for node in model.graph.node for name in node.output]
    names = get_close_matches(name, tensors) or [value.name for value in model.graph.output]
    return f"Try {', '.join(map(repr, names))}"


class Session:
    """A graph in ONNX Runtime, on the calling thread alone. Threads can share it."""

    def __init__(self, model: ModelProto) -> None:
        # It reports its use to its makers unless this is set before it starts.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = FATAL_ONLY
        try:
            self._session: Any = onnxruntime.InferenceSession(
                model.SerializeToString(), options, ["CPUExecutionProvider"], enable_fallback=0
            )
        except Exception as error:  # its errors share no base class
            raise SlideboxError(f"ONNX Runtime cannot load the network: {error}") from None
        image = self._session.get_inputs()[0]
        self._input: str = image.name
        self.channels: int = image.shape[1]
        self.takes_batches: bool = image.shape[0] != 1

    def run(self, images: Floats) -> list[Floats]:
        """Each output, for normalised images of (batch, channels, height, width)."""
        try:
            return list(self._session.run(None, {self._input: images}))
        except Exception as error:
            size = f"{images.shape[3]}x{images.shape[2]}"
            raise SlideboxError(f"The network fails on {size} pixels: {error}") from None
