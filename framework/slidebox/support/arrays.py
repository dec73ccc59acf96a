"""Names for the arrays that components exchange."""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from slidebox.support.errors import SlideboxError

type Array = NDArray[Any]
type Floats = NDArray[np.float32]
type Indices = NDArray[np.int64]
type Mask = NDArray[np.bool_]

type Planes = NDArray[np.uint8]
"""An image as (channels, height, width), with one channel for grey and three for RGB."""

type Boxes = NDArray[np.float64]
"""(n, 4) or (n, 6): the low corner of each box, then its high corner."""


def as_numbers(values: ArrayLike) -> NDArray[np.float64]:
    return np.asarray(values, np.float64)


def as_texts(values: ArrayLike) -> Array:
    return np.asarray(values, np.str_)


def as_mask(values: ArrayLike) -> Mask:
    return np.asarray(values, np.bool_)


def for_kernel(values: Array, dtype: type) -> Array:
    """Contiguous and writable, since Numba compiles anew for any other kind of array."""
    values = np.ascontiguousarray(values, dtype)
    return values if values.flags.writeable else values.copy()


@cache
def keep_freed_memory() -> None:
    """Spare a repeated scan its page faults, which can take a tenth of its time.

    glibc hands freed memory back to the system, except for twice the largest block it has seen.
    """
    np.empty(2**24, np.uint8)


def stored_array(
    arrays: Mapping[str, Array], name: str, shape: tuple[int | None, ...], dtype: type = np.float32
) -> Array:
    """One array of a model file, checked, since kernels check nothing. None is any length."""
    if name not in arrays:
        raise SlideboxError(f"the array '{name}' is missing")
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits or array.dtype != dtype:
        raise SlideboxError(
            f"the array '{name}' is {array.dtype} {array.shape}, not {np.dtype(dtype)} {shape}"
        )
    if not np.isfinite(array).all():
        raise SlideboxError(f"the array '{name}' holds values that are not finite")
    return np.array(array, order="C")


def in_folder[Value](arrays: Mapping[str, Value], folder: str) -> dict[str, Value]:
    """An inner part's arrays, named so that they can be stored among others."""
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def from_folder[Value](arrays: Mapping[str, Value], folder: str) -> dict[str, Value]:
    """The inverse of `in_folder`."""
    start = f"{folder}/"
    return {name.removeprefix(start): a for name, a in arrays.items() if name.startswith(start)}
