"""An array without values, which records what is done with it."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from slidebox.tracing.functions import FUNCTIONS
from slidebox.tracing.graph import Graph, constant, current, op

END = 2**62


def new_graph() -> Graph:
    return Graph(Tensor)


class Tensor(NDArrayOperatorsMixin):
    """It never changes: `a += b` makes a new one. It has no truth value."""

    is_traced = True

    def __init__(self, name: str) -> None:
        self.name = name

    @property
    def dtype(self) -> Any:
        from onnx import helper

        return helper.tensor_dtype_to_np_dtype(current().types[self.name].tensor_type.elem_type)

    @property
    def shape(self) -> tuple[int | None, ...]:
        """None for a length that is known only when the graph runs."""
        sides = current().types[self.name].tensor_type.shape.dim
        return tuple(side.dim_value if side.HasField("dim_value") else None for side in sides)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    def __len__(self) -> int:
        if (length := self.shape[0]) is None:
            raise TypeError("This length is known only when the graph runs.")
        return length

    def astype(self, dtype: Any) -> Any:
        from onnx import helper

        wanted = np.dtype(np.float32 if np.dtype(dtype).kind == "f" else dtype)
        if wanted == self.dtype:
            return self
        return op("Cast", self, to=helper.np_dtype_to_tensor_dtype(wanted))

    def reshape(self, *shape: int) -> Any:
        return op("Reshape", self, shape)

    def transpose(self, *axes: int) -> Any:
        return op("Transpose", self, perm=axes or range(self.ndim)[::-1])

    T = property(transpose)

    def __getattr__(self, name: str) -> Any:
        """Methods that are functions too, such as `sum` and `clip`."""
        if name not in FUNCTIONS:
            raise AttributeError(f"A traced array has no {name}.")
        return partial(FUNCTIONS[name], self)

    def __getitem__(self, key: Any) -> Any:
        """As in NumPy, but that each array of indices, or mask, works on its own axis."""
        keys = list(key) if isinstance(key, tuple) else [key]
        whole = [slice(None)] * (self.ndim - sum(k is not None and k is not ... for k in keys))
        values, axis = self, 0
        for each in (k for given in keys for k in (whole if given is ... else [given])):
            if each is None:
                values, axis = op("Unsqueeze", values, [axis]), axis + 1
            elif isinstance(each, slice):
                values, axis = _sliced(values, axis, each), axis + 1
            else:
                places = constant(each)
                places = np.flatnonzero(places) if places.dtype == np.bool_ else places
                values, axis = op("Gather", values, places, axis=axis), axis + places.ndim
        return values

    def __array_ufunc__(self, ufunc: Any, method: Any, *inputs: Any, **options: Any) -> Any:
        return _function(ufunc.__name__ if method == "__call__" else method)(*inputs)

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        return _function(function.__name__)(*args, **options)

    def __array__(self, *args: Any, **options: Any) -> Any:
        raise TypeError("A traced array has no values. Index `constant(table)` by it, or use `op`.")

    __bool__ = __iter__ = __array__


def _function(name: str) -> Callable[..., Any]:
    if name not in FUNCTIONS:
        raise TypeError(f"NumPy's {name} is not traced. Use `op` for an ONNX operator.")
    return FUNCTIONS[name]


def _sliced(values: Any, axis: int, part: slice) -> Any:
    if part.start is None and part.stop is None and part.step in (None, 1):
        return values
    step = part.step or 1
    start, stop = (
        bound[None] if isinstance(bound, Tensor) else [usual if bound is None else bound]
        for bound, usual in ((part.start, 0 if step > 0 else -1), (part.stop, END * np.sign(step)))
    )
    result = op("Slice", values, start, stop, [axis], [step])
    if isinstance(start, Tensor) or isinstance(stop, Tensor):  # inference gives up on all axes
        shape = [None if index == axis else side for index, side in enumerate(values.shape)]
        current().declare(values.dtype, shape, result.name)
    return result
