"""NumPy's functions, as ONNX operators."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from slidebox.tracing.graph import constant, op

type Function = Callable[..., Any]


def _alike(*values: Any) -> list[Any]:
    """In one type, since ONNX converts nothing by itself."""
    kinds = {
        each.dtype.kind if hasattr(each, "dtype") else np.asarray(each).dtype.kind
        for each in values
    }
    dtype = np.float32 if "f" in kinds else np.bool_ if kinds == {"b"} else np.int64
    return [
        each.astype(dtype) if hasattr(each, "is_traced") else constant(np.asarray(each, dtype))
        for each in values
    ]


def _mixed(name: str) -> Function:
    return lambda *values: op(name, *_alike(*values))


def _real(name: str) -> Function:
    return lambda *values: op(name, *_alike(*values, 0.0)[:-1])


def _reduction(name: str) -> Function:
    def reduce(values: Any, axis: Any = None, keepdims: bool = False) -> Any:
        axes = None if axis is None else np.atleast_1d(axis)
        return op(name, _alike(values, 0)[0], axes, keepdims=int(keepdims))

    return reduce


def _where(condition: Any, chosen: Any, other: Any) -> Any:
    return op("Where", condition, *_alike(chosen, other))


def _concatenate(parts: Sequence[Any], axis: int = 0) -> Any:
    return op("Concat", *_alike(*parts), axis=axis)


def _column_stack(parts: Sequence[Any]) -> Any:
    return _concatenate([part if part.ndim == 2 else part[:, None] for part in parts], 1)


def _hsplit(values: Any, at: int | Sequence[int]) -> list[Any]:
    columns = np.split(np.arange(values.shape[1]), at)
    return [values[:, int(part[0]) : int(part[-1]) + 1] for part in columns]


def _clip(values: Any, min: Any = None, max: Any = None) -> Any:
    values = values if min is None else np.maximum(values, min)
    return values if max is None else np.minimum(values, max)


def _arctan2(y: Any, x: Any) -> Any:
    """Its result may be a whole turn from NumPy's."""
    return np.arctan(y / np.where(x == 0, 1e-30, x)) + np.pi * (x < 0)


def _pad(values: Any, widths: Sequence[tuple[int, int]], mode: str = "constant") -> Any:
    return op("Pad", values, np.transpose(widths).ravel(), mode=mode)


def _arg(name: str) -> Function:
    return lambda values, axis=0: op(name, values.astype(np.float32), axis=axis, keepdims=0)


def _logical(name: str) -> Function:
    return partial(op, name)


FUNCTIONS: dict[str, Function] = {
    "add": _mixed("Add"),
    "subtract": _mixed("Sub"),
    "multiply": _mixed("Mul"),
    "divide": _real("Div"),
    "floor_divide": lambda a, b: (
        np.floor(a / b) if a.dtype.kind == "f" else op("Div", a - a % b, b)
    ),
    "remainder": lambda a, b: a - b * (a // b) if a.dtype.kind == "f" else op("Mod", a, b),
    "power": _real("Pow"),
    "matmul": _real("MatMul"),
    "minimum": _mixed("Min"),
    "maximum": _mixed("Max"),
    "negative": _mixed("Neg"),
    "absolute": _mixed("Abs"),
    "floor": _real("Floor"),
    "sqrt": _real("Sqrt"),
    "exp": _real("Exp"),
    "log": _real("Log"),
    "log1p": lambda values: np.log(1 + values),
    "expit": _real("Sigmoid"),
    "radians": lambda degrees: degrees * (np.pi / 180),
    "rint": _real("Round"),
    "sin": _real("Sin"),
    "cos": _real("Cos"),
    "arctan": _real("Atan"),
    "arctan2": _arctan2,
    "equal": _mixed("Equal"),
    "not_equal": lambda a, b: ~np.equal(a, b),
    "less": _mixed("Less"),
    "less_equal": _mixed("LessOrEqual"),
    "greater": _mixed("Greater"),
    "greater_equal": _mixed("GreaterOrEqual"),
    "bitwise_and": _logical("And"),
    "bitwise_or": _logical("Or"),
    "invert": _logical("Not"),
    "where": _where,
    "clip": _clip,
    "sum": _reduction("ReduceSum"),
    "prod": _reduction("ReduceProd"),
    "mean": _reduction("ReduceMean"),
    "min": _reduction("ReduceMin"),
    "max": _reduction("ReduceMax"),
    "any": lambda values, axis=None: np.sum(values, axis) > 0,
    "all": lambda values, axis=None: np.sum(~values, axis) == 0,
    "count_nonzero": lambda mask: np.sum(mask),
    "cumsum": lambda values, axis=0: op("CumSum", values, axis),
    "argmax": _arg("ArgMax"),
    "argmin": _arg("ArgMin"),
    "nonzero": lambda mask: [op("NonZero", mask)[axis] for axis in range(mask.ndim)],
    "flatnonzero": lambda mask: op("NonZero", mask.reshape(-1))[0],
    "concatenate": _concatenate,
    "hstack": partial(_concatenate, axis=-1),
    "vstack": _concatenate,
    "column_stack": _column_stack,
    "stack": lambda parts, axis=0: _concatenate([op("Unsqueeze", p, [axis]) for p in parts], axis),
    "hsplit": _hsplit,
    "pad": _pad,
    "full_like": lambda values, fill: op("Expand", _alike(fill, values)[0], op("Shape", values)),
}
"""By NumPy's names."""
