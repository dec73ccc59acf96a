"""A row is a class and a box, a polygon, or a box with key points. A score and an id may follow.

Its length does not say which, so the rows of a set are judged together.
"""

from collections.abc import Sequence
from enum import Enum, auto

import numpy as np

from slidebox import Mark
from slidebox_plugins.formats.common.values import (
    from_size,
    number,
    polygon,
)

BOX_AND_SCORE = 5


class LongRows(Enum):
    """What the rows with more than a box and a score hold."""

    BOX_FIRST = auto()
    POLYGON = auto()
    POLYGON_AND_ID = auto()
    UNKNOWN = auto()


def parse_row(line: str) -> tuple[int, list[float]]:
    # Spaces part the values and all are under 2, so a comma can only be a decimal one.
    kind, *values = (number(text.replace(",", ".")) for text in line.split())
    if len(values) < 4 or not kind.is_integer() or not np.isfinite(values).all():
        raise ValueError("it is not a class number and four fractions")
    return int(kind), values


def judge(rows: Sequence[Sequence[float]]) -> LongRows:
    long = [row for row in rows if len(row) > BOX_AND_SCORE]
    if not long:
        return LongRows.POLYGON
    lengths = {len(row) for row in long}
    flagged = all(map(_has_visibility, long))
    if flagged and any(2 in row[6::3] for row in long):
        return LongRows.BOX_FIRST
    ids = [row[-1] for row in long]
    tracked = all(last >= 1 and last.is_integer() for last in ids)
    if tracked and lengths == {6}:
        return LongRows.BOX_FIRST
    # Key points are the same in number for all objects, and a few may lie outside their box.
    if len(lengths) == 1 and np.mean([_fits_key_points(row) for row in long]) >= 0.8:
        if flagged:
            return LongRows.BOX_FIRST
        if not all(map(_is_convex, long)):
            return LongRows.UNKNOWN
    return LongRows.POLYGON_AND_ID if tracked and max(ids) > 1 else LongRows.POLYGON


def shape_of(row: Sequence[float], long_rows: LongRows) -> Mark:
    """In fractions of the image's size."""
    if len(row) <= BOX_AND_SCORE or long_rows == LongRows.BOX_FIRST:
        if len(row) == BOX_AND_SCORE and not (0 <= row[4] <= 1 or row[4].is_integer()):
            raise ValueError("its last number is neither a score nor an id")
        used, shape = row[:4], Mark(from_size(row[:4], centred=True))
    elif long_rows == LongRows.UNKNOWN:
        raise ValueError(
            "it could be a polygon or a box with key points; "
            "put `kpt_shape` or `task: segment` in data.yaml"
        )
    else:
        used = row[:-1] if long_rows == LongRows.POLYGON_AND_ID else row
        used = used[: len(used) // 2 * 2]
        shape = polygon(zip(used[::2], used[1::2], strict=True))
    if max(used) > 2:
        raise ValueError("its numbers are not fractions of the image's size")
    return shape


def _has_visibility(row: Sequence[float]) -> bool:
    """Whether each third number after the box is 0, 1 or 2."""
    return len(row) >= 7 and len(row) % 3 != 0 and set(row[6::3]) <= {0, 1, 2}


def _fits_key_points(row: Sequence[float]) -> bool:
    """Whether it starts with a box in the image, and goes on with points in that box."""
    centre, half = np.array(row[:2]), np.array(row[2:4]) / 2
    if (abs(centre - 0.5) + half > 0.52).any():
        return False
    for step in (2, 3):
        count = (len(row) - 4) // step
        points = np.reshape(row[4 : 4 + count * step], (count, step))[:, :2]
        seen = points[(points > 0).any(axis=1)]
        if count and (not len(seen) or (abs(seen - centre) <= 1.1 * half).all(1).mean() > 0.7):
            return True
    return False


def _is_convex(row: Sequence[float]) -> bool:
    """A box's centre, its size and its key points hardly ever make a convex outline."""
    points = np.reshape(row[: len(row) // 2 * 2], (-1, 2))
    x, y = (np.roll(points, -1, axis=0) - points).T
    turns = x * np.roll(y, -1) - y * np.roll(x, -1)
    return bool((turns >= -1e-9).all() or (turns <= 1e-9).all())
