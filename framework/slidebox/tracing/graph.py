"""The graph that is being recorded, and the types of its values."""

import hashlib
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np

from slidebox.support.arrays import Array

if TYPE_CHECKING:
    from onnx import GraphProto, ModelProto, NodeProto, TensorProto, TypeProto

OPSET, IR_VERSION = 18, 8
SHAPE_VALUES = 16
"""A constant with more values than this is no shape or list of axes, so inference skips it."""


class Graph:
    """Nodes in order. Those of a loop or a branch can read all that came before them."""

    def __init__(self, wrap: Callable[[str], Any]) -> None:
        self.wrap = wrap
        self.nodes: list[NodeProto] = []
        self.types: dict[str, TypeProto] = {}
        self._names = (f"t{number}" for number in itertools.count())
        self._constants: dict[str, TensorProto] = {}
        self._small: dict[str, TensorProto] = {}

    def declare(self, dtype: Any, shape: Sequence[int | None], name: str = "") -> Any:
        """A new value, such as an input. None is a length that is known only when it runs."""
        from onnx import helper

        name = name or next(self._names)
        element = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        self.types[name] = helper.make_tensor_type_proto(element, shape)
        return self.wrap(name)

    def constant(self, values: Array) -> Any:
        """Equal arrays are stored once."""
        from onnx import numpy_helper

        content = f"{values.dtype}{values.shape}".encode() + values.tobytes()
        name = f"c{hashlib.sha256(content).hexdigest()[:12]}"
        if name not in self._constants:
            self._constants[name] = numpy_helper.from_array(values, name)
            self.declare(values.dtype, values.shape, name)
            if values.size <= SHAPE_VALUES:
                self._small[name] = self._constants[name]
        return self.wrap(name)

    def add(self, node: NodeProto) -> list[Any]:
        """Its outputs get new names, and the types that ONNX infers."""
        from onnx import defs, shape_inference

        node.output[:] = [next(self._names) for _ in node.output]
        inputs = {name: self.types[name] for name in node.input if name}
        known = {name: self._small[name] for name in inputs if name in self._small}
        schema = defs.get_schema(node.op_type, OPSET)
        self.types |= shape_inference.infer_node_outputs(schema, node, inputs, known)
        self.nodes.append(node)
        return [self.wrap(name) for name in node.output]

    def subgraph(self, inputs: Sequence[Any], body: Callable[..., Sequence[Any]]) -> GraphProto:
        """What `body` does with the inputs."""
        outer, self.nodes = self.nodes, []
        # A graph may not hand back a value that it did not make.
        graph = self._proto(inputs, [op("Identity", each) for each in body(*inputs)])
        self.nodes = outer
        return graph

    def model(self, inputs: Sequence[Any], outputs: Mapping[str, Any]) -> ModelProto:
        """The whole graph, with these names for its outputs."""
        from onnx import helper

        for name, value in outputs.items():
            self.declare(value.dtype, value.shape, name)
            self.nodes.append(helper.make_node("Identity", [value.name], [name]))
        graph = self._proto(inputs, [self.wrap(name) for name in outputs])
        read = _read_by(graph)
        graph.initializer.extend(value for name, value in self._constants.items() if name in read)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)

    def _proto(self, inputs: Sequence[Any], outputs: Sequence[Any]) -> GraphProto:
        from onnx import helper

        taken, given = (
            [helper.make_value_info(each.name, self.types[each.name]) for each in values]
            for values in (inputs, outputs)
        )
        # A runtime computes every node, also those that no output needs.
        needed, nodes = {each.name for each in outputs}, []
        for node in reversed(self.nodes):
            if needed.intersection(node.output):
                nodes.append(node)
                needed |= _inputs_of(node)
        return helper.make_graph(nodes[::-1], "slidebox", taken, given)


def _inputs_of(node: NodeProto) -> set[str]:
    return set(node.input).union(*(_read_by(each.g) for each in node.attribute))


def _read_by(graph: GraphProto) -> set[str]:
    return set[str]().union(*map(_inputs_of, graph.node))


_current: ContextVar[Graph] = ContextVar("graph")
current = _current.get


@contextmanager
def recording(graph: Graph) -> Iterator[Graph]:
    token = _current.set(graph)
    try:
        yield graph
    finally:
        _current.reset(token)


def constant(values: Any) -> Any:
    """A NumPy array as a traced one. Numbers become float32 or int64, which all runtimes have."""
    if hasattr(values, "is_traced"):
        return values
    array = np.asarray(values)
    dtype = {"f": np.float32, "b": np.bool_}.get(array.dtype.kind, np.int64)
    return current().constant(array.astype(dtype))


def op(name: str, *inputs: Any, outputs: int = 1, **attributes: Any) -> Any:
    """The result, or results, of a standard ONNX operator. None leaves an optional input out."""
    from onnx import helper

    names = ["" if each is None else constant(each).name for each in inputs]
    results = current().add(helper.make_node(name, names, [""] * outputs, **attributes))
    return results[0] if outputs == 1 else results
