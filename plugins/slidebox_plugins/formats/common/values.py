"""Numbers, flags and boxes, from the ways that label files write them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from slidebox import Mark

type Corners = tuple[float, float, float, float]


def number(text: Any) -> float:
    try:
        return float(text)
    except ValueError, TypeError, OverflowError:
        raise ValueError(f"{'' if text is None else text!r:.40} is not a number") from None


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


def flags(lookup: Callable[[str], Any]) -> tuple[bool, bool]:
    """Whether a box is a region to ignore, and whether it is a difficult object."""
    return flag(lookup("ignore")) or flag(lookup("iscrowd")), flag(lookup("difficult"))


def corners(texts: Iterable[Any], origin: int = 0) -> Corners:
    """Pixels counted from 1 name the last pixel of a box; those from 0 name its far edge."""
    x1, y1, x2, y2 = map(number, texts)
    return x1 - origin, y1 - origin, x2, y2


def from_size(texts: Sequence[Any], centred: bool = False) -> Corners:
    """From x, y, width and height."""
    if len(texts) != 4:
        raise ValueError("it is not four numbers")
    x, y, width, height = map(number, texts)
    x, y = (x - width / 2, y - height / 2) if centred else (x, y)
    return x, y, x + width, y + height


def scaled(mark: Mark, width: float, height: float) -> Mark:
    """From shares of this width and height."""
    low, high, *outline = (
        (round(x * width, 4), round(y * height, 4))
        for x, y in (mark.box[:2], mark.box[2:], *mark.outline)
    )
    return mark._replace(box=(*low, *high), outline=tuple(outline))


def around(points: Iterable[Sequence[Any]]) -> Corners:
    table = np.array([(number(point[0]), number(point[1])) for point in points])
    if not len(table):
        raise ValueError("it has no points")
    return corners([*table.min(axis=0), *table.max(axis=0)])


def polygon(points: Iterable[Sequence[Any]]) -> Mark:
    """The box around the points, which keeps them as its outline."""
    outline = tuple((number(point[0]), number(point[1])) for point in points)
    closed = len(outline) > 1 and outline[0] == outline[-1]
    return Mark(around(outline), outline=outline[:-1] if closed else outline)


def rotated(
    box: Corners, degrees: Any, about_corner: bool = False, unit: tuple[float, float] = (1, 1)
) -> Mark:
    """A box that is turned clockwise, by default about its middle. `unit` is in pixels."""
    if not (angle := math.radians(number(degrees or 0) % 360)):
        return Mark(box)
    x1, y1, x2, y2 = np.multiply(box, unit * 2).tolist()
    pivot = complex(x1, y1) if about_corner else complex(x1 + x2, y1 + y2) / 2
    turn = complex(math.cos(angle), math.sin(angle))
    points = (
        pivot + (complex(*xy) - pivot) * turn for xy in ((x1, y1), (x2, y1), (x2, y2), (x1, y2))
    )
    return polygon((round(p.real, 4) / unit[0], round(p.imag, 4) / unit[1]) for p in points)


def named(shape: Mark, label: str, ignored: bool = False, difficult: bool = False) -> Mark:
    return shape._replace(label=label.strip(), ignored=ignored, difficult=difficult)
