"""Loops, branches, and other graphs inside the one that is being recorded."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from slidebox.tracing.graph import OPSET, current, op

if TYPE_CHECKING:
    from onnx import ModelProto


def loop(goes_on: Callable[[Any], Any], step: Callable[[Any], Any], state: Any) -> Any:
    """`while goes_on(state): state = step(state)`, for a state that keeps its shape."""
    graph = current()

    def body(count: Any, condition: Any, before: Any) -> list[Any]:
        after = step(before)
        return [goes_on(after), after]

    types = (np.int64, ()), (np.bool_, ()), (state.dtype, state.shape)
    inner = graph.subgraph([graph.declare(*each) for each in types], body)
    return _with_graphs("Loop", ["", goes_on(state).name, state.name], [state], body=inner)[0]


def branch(condition: Any, chosen: Callable[[], Sequence[Any]], other: Sequence[Any]) -> list[Any]:
    """`chosen() if condition else other`, with the types of `other`."""
    first, second = (current().subgraph([], body) for body in (chosen, lambda: other))
    return _with_graphs("If", [condition.name], other, then_branch=first, else_branch=second)


def _with_graphs(name: str, inputs: Sequence[str], like: Sequence[Any], **graphs: Any) -> list[Any]:
    from onnx import helper

    results = [current().declare(each.dtype, each.shape) for each in like]
    current().nodes.append(helper.make_node(name, inputs, [r.name for r in results], **graphs))
    return results


def inline(model: ModelProto, *inputs: Any) -> list[Any]:
    """The outputs of another graph, which has no loop or branch."""
    from onnx import helper, numpy_helper, version_converter

    graph, inner = current(), version_converter.convert_version(model, OPSET).graph
    values = {t.name: graph.constant(numpy_helper.to_array(t)) for t in inner.initializer}
    values |= dict(zip((value.name for value in inner.input), inputs, strict=False))
    for node in inner.node:
        attributes = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        if "value" in attributes and node.op_type == "Constant":
            results = graph.constant(numpy_helper.to_array(attributes["value"]))
        else:
            taken = map(values.get, node.input)
            results = op(node.op_type, *taken, outputs=len(node.output), **attributes)
        values |= zip(node.output, results if len(node.output) > 1 else [results], strict=True)
    values.pop("", None)
    return [values[value.name] for value in inner.output]
