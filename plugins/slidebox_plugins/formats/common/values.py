"""Numbers, flags and boxes, from the ways that label files write them."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

Corners: TypeAlias = tuple[float, float, float, float]


def number(text: Any) -> float:
    try:
        return float(text)
    except (ValueError, TypeError, OverflowError):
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


def scaled(box: Corners, width: float, height: float) -> Corners:
    x1, y1, x2, y2 = (round(v * side, 4) for v, side in zip(box, (width, height) * 2, strict=True))
    return x1, y1, x2, y2


def around(points: Iterable[Sequence[Any]]) -> Corners:
    table = np.array([(number(point[0]), number(point[1])) for point in points])
    if not len(table):
        raise ValueError("it has no points")
    return corners([*table.min(axis=0), *table.max(axis=0)])


def upright(
    box: Corners, degrees: Any, where: str, problems: list[str], about_corner: bool = False
) -> Corners:
    """The upright box around one that is turned clockwise, by default about its middle."""
    if not (angle := math.radians(number(degrees or 0) % 360)):
        return box
    problems.append(f"{where}: the box {box} is rotated; the upright box around it is used.")
    x1, y1, x2, y2 = box
    pivot = complex(x1, y1) if about_corner else complex(x1 + x2, y1 + y2) / 2
    turn = complex(math.cos(angle), math.sin(angle))
    points = (pivot + (complex(x, y) - pivot) * turn for x in (x1, x2) for y in (y1, y2))
    return around((round(point.real, 4), round(point.imag, 4)) for point in points)
