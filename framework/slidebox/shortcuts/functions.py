"""A descriptor from one function."""

import inspect
import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, ClassVar, get_type_hints, overload

import attrs
import numpy as np

from slidebox.core.component import parameter
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Computed, Features
from slidebox.core.grid import Grid
from slidebox.core.pipeline import Pipeline
from slidebox.core.window import Lattice, Window
from slidebox.support.arrays import Array, Floats, Indices, Planes
from slidebox.support.errors import SlideboxError

type Function = Callable[..., Any]
type Margin = int | Callable[..., float]
type Decorator = Callable[[Function], type[Descriptor]]


@overload
def vector_descriptor(
    function: Function, *, name: str | None = None, margin: Margin = 0, colour: bool = False
) -> type[Descriptor]: ...
@overload
def vector_descriptor(
    *, name: str | None = None, margin: Margin = 0, colour: bool = False
) -> Decorator: ...
def vector_descriptor(
    function: Function | None = None,
    *,
    name: str | None = None,
    margin: Margin = 0,
    colour: bool = False,
) -> type[Descriptor] | Decorator:
    """Make a descriptor of a function that describes one window.

    Parameters
    ----------
    function
        Takes the window's pixels. Its further arguments become parameters in the spec.
    name
        Its name in specs; the function's, with hyphens, by default.
    margin
        The pixels of context that it gets on each side. If that depends on some of its
        parameters, a function of those, such as `lambda sigma: 3 * sigma`. It is rounded up.
    colour
        Whether it gets (height, width, 3) and not (height, width). Pixels are from 0 to 1.

    Returns
    -------
    type
        A `Descriptor` class.

    Examples
    --------
    >>> @slidebox.vector_descriptor
    ... def row_means(patch):
    ...     return patch.mean(axis=1)
    >>> slidebox.features("photo.jpg", row_means(), size=(16, 24)).shape
    (24,)
    """
    decorate = partial(_descriptor_class, _PerWindow, name, margin, colour)
    return decorate(function) if function else decorate


@overload
def grid_descriptor(
    function: Function, *, name: str | None = None, margin: Margin = 0, colour: bool = False
) -> type[Descriptor]: ...
@overload
def grid_descriptor(
    *, name: str | None = None, margin: Margin = 0, colour: bool = False
) -> Decorator: ...
def grid_descriptor(
    function: Function | None = None,
    *,
    name: str | None = None,
    margin: Margin = 0,
    colour: bool = False,
) -> type[Descriptor] | Decorator:
    """Make a descriptor of a function that describes every cell of an image at once.

    Parameters
    ----------
    function
        Takes an image of whole cells, and gives (rows, columns) or (rows, columns, channels). A
        cell is `cell` pixels if it has that argument, and else one. Its further arguments become
        parameters in the spec.
    name
        Its name in specs; the function's, with hyphens, by default.
    margin
        How many pixels a cell looks past its own. Cells that near the edge are not used. If that
        depends on some of its parameters, a function of those, such as `lambda sigma: 3 * sigma`.
    colour
        Whether it gets (height, width, 3) and not (height, width). Pixels are from 0 to 1.

    Returns
    -------
    type
        A `Descriptor` class.

    Examples
    --------
    >>> @slidebox.grid_descriptor
    ... def corners(image, cell=4):
    ...     return image[::cell, ::cell]
    >>> slidebox.features("photo.jpg", corners(), size=(16, 24)).shape
    (24,)
    """
    decorate = partial(_descriptor_class, _PerCell, name, margin, colour)
    return decorate(function) if function else decorate


class _FromFunction(Descriptor):
    function: ClassVar[Function]
    reach: ClassVar[Callable[[Any], int]]
    colour_input: ClassVar[bool]

    @property
    def uses_colour(self) -> bool:
        return self.colour_input

    def _pixels(self, image: Planes) -> Floats:
        values = image.astype(np.float32) / np.float32(255)
        if self.colour_input:
            values = np.broadcast_to(values[:3], (3, *values.shape[1:]))
        return np.moveaxis(values, 0, 2) if self.colour_input else values[0]

    def _call(self, pixels: Floats) -> Array:
        fields = attrs.fields(type(self))  # type: ignore[arg-type]  # subclasses are attrs classes
        values = {field.name: getattr(self, field.name) for field in fields}
        # A copy, since windows overlap and the function may work in place.
        return np.asarray(type(self).function(pixels.copy(), **values), np.float32)

    def _sample(self, window: Window) -> Floats:
        """Something to call the function on, to learn how much it returns."""
        width, height = Lattice(window, 1, 1, 1).extent(self.margin)
        return self._pixels(np.random.default_rng(0).integers(0, 256, (1, height, width), np.uint8))


class _PerWindow(_FromFunction):
    @property
    def margin(self) -> int:
        return self.reach()

    def length(self, window: Window) -> int:
        return self._call(self._sample(window)).size

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        pixels, length = self._pixels(image), self.length(lattice.window)
        width, height = Lattice(lattice.window, 1, 1, 1).extent(self.margin)

        def row(index: int) -> Array:
            y, x = (place * lattice.stride for place in divmod(index, lattice.columns))
            vector = self._call(pixels[y : y + height, x : x + width]).reshape(-1)
            if len(vector) != length:
                raise SlideboxError(
                    f"{self.name} gave {length} features for one window and {len(vector)} for "
                    "another. Their number must not depend on the pixels."
                )
            return vector

        def rows(indices: Indices) -> Floats:
            return np.stack([row(index) for index in indices.tolist()])

        return Computed(len(lattice), length, rows)


class _PerCell(_FromFunction):
    @property
    def step(self) -> int:
        return int(getattr(self, "cell", 1))

    @property
    def margin(self) -> int:
        return -(-self.reach() // self.step) * self.step

    def check(self, pipeline: Pipeline) -> None:
        size = pipeline.window.size
        if self.step < 1 or any(side % self.step for side in size):
            raise ValueError(f"cells of {self.step} px do not fit window.size = {list(size)}.")

    def length(self, window: Window) -> int:
        return self._cells(self._sample(window)).size

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        columns, rows = (side // self.step for side in lattice.window.size)
        return Grid(self._cells(self._pixels(image)), self.step, (columns, rows), lattice)

    def _cells(self, pixels: Floats) -> Floats:
        cells, ring = self._call(pixels), self.margin // self.step
        rows, columns = (side // self.step for side in pixels.shape[:2])
        if cells.ndim > 3 or cells.shape[:2] != (rows, columns):
            raise SlideboxError(
                f"{self.name} gave the shape {cells.shape} for an image of {pixels.shape}. With "
                f"cells of {self.step} px it must be ({rows}, {columns}) or ({rows}, {columns}, "
                "channels)."
            )
        return np.moveaxis(np.atleast_3d(cells)[ring : rows - ring, ring : columns - ring], 2, 0)


def _reach(margin: Margin, title: str, keys: Collection[str]) -> Callable[[Any], int]:
    """The method that gives a descriptor's margin."""
    wanted = list(inspect.signature(margin).parameters) if callable(margin) else []
    if unknown := [key for key in wanted if key not in keys]:
        raise SlideboxError(f"The margin takes '{unknown[0]}', which is no parameter of {title}.")

    def reach(descriptor: Any) -> int:
        values = {key: getattr(descriptor, key) for key in wanted}
        pixels = margin(**values) if callable(margin) else margin
        if not 0 <= pixels < math.inf:
            raise SlideboxError(f"With {values}, the margin of {title} is {pixels} pixels.")
        return math.ceil(pixels)

    return reach


def _descriptor_class(
    base: type[_FromFunction], name: str | None, margin: Margin, colour: bool, function: Function
) -> type[Descriptor]:
    title, hints = function.__name__, get_type_hints(function)
    arguments = list(inspect.signature(function).parameters.values())
    if not arguments or (not callable(margin) and margin < 0):
        raise SlideboxError(f"{title} must take the pixels first, and a margin of at least 0.")
    fields, types = {}, {}
    for argument in arguments[1:]:
        key, default = argument.name, argument.default
        if default is argument.empty:
            raise SlideboxError(f"The argument '{key}' of {title} needs a default.")
        if key in ("name", *_FromFunction.__annotations__, *dir(base)):
            raise SlideboxError(f"Rename the argument '{key}' of {title}; descriptors use it.")
        declared = isinstance(default, type(parameter()))
        if key not in hints and not isinstance(default, int | float | str):
            raise SlideboxError(f"The argument '{key}' of {title} needs a type annotation.")
        fields[key] = default if declared else parameter(default)
        types[key] = hints.get(key, type(default))
    body = {
        "__annotations__": types,
        "__doc__": function.__doc__,
        "__module__": function.__module__,
        "name": name or title.replace("_", "-"),
        "function": staticmethod(function),
        "reach": _reach(margin, title, fields),
        "colour_input": colour,
    }
    return attrs.frozen(type(title, (base,), body | fields), kw_only=True)
