"""Running a `to_onnx` hook, to hold it to the component's own results."""

import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from slidebox.support.arrays import Array
from slidebox.support.errors import NotExportable
from slidebox.testing.law import require
from slidebox.tracing.graph import recording
from slidebox.tracing.tensor import new_graph

EXPORT_REMEDY = "Make `to_onnx` follow the Python, or raise `self.not_exportable()` in it."


def run_traced(function: Callable[..., Sequence[Any]], *inputs: Array) -> list[Array] | None:
    """What ONNX Runtime makes of the graph that `function` records. None if it has no graph."""
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    import onnxruntime

    feed = {
        f"input{index}": each.astype(np.float32) if each.dtype.kind == "f" else each
        for index, each in enumerate(inputs)
    }
    with recording(new_graph()) as graph:
        traced = [graph.declare(each.dtype, each.shape, name) for name, each in feed.items()]
        try:
            outputs = function(*traced)
        except NotExportable, NotImplementedError:
            return None
        model = graph.model(traced, {f"output{i}": each for i, each in enumerate(outputs)})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return list(onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed))


def require_same_rows(got: Array, wanted: Array, tolerance: float) -> None:
    """In any order."""
    require(len(got) == len(wanted), f"The graph gives {len(got)} boxes, and Python {len(wanted)}.")
    if len(wanted):
        pairs = (got, wanted), (wanted, got)
        worst = max(KDTree(these).query(those, p=np.inf)[0].max() for these, those in pairs)
        require(worst <= tolerance, f"A box or score of the graph is {worst:.3g} from Python's.")
