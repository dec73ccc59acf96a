"""The evidence for each candidate volume of one instant, given the objects accepted so far."""

from collections.abc import Sequence

import numpy as np

from slidebox import Array, Detections, Floats, Planes, inner_kernel, kernel
from slidebox.boxes import centres
from slidebox_plugins.scanners.sliding_box import Instant
from slidebox_plugins.stages.crowds.background import MARGIN, foreground

EVIDENCE = (
    "the scan's score",
    "the same for each view that sees it",
    "the views that see it",
    "its shares in their frames",
    "its shares that no nearer object hides",
    "its mean overlap with an object's outline",
    "nearness to an object",
    "the same, from farther",
    "foreground in its top third",
    "in its middle third",
    "in its bottom third",
    "just below it",
    "the least foreground in a view",
    "foreground that no object explains",
    "the most of that in a view",
)
WITHOUT_BACKGROUND = 8
"""So many of those need no background."""
PARTS = np.array(
    [
        [0.15, 0, 0.85, 1 / 3],
        [0.15, 1 / 3, 0.85, 2 / 3],
        [0.15, 2 / 3, 0.85, 1],
        [-0.1, 1.03, 1.1, 1.2],
    ]
)
"""The thirds of an outline, and the floor below it, as shares of its sides."""
BODY = 0.15, 0.0, 0.85, 1.0
APART = 0.7
"""The least distance between objects, in their own sizes."""


class Crowd:
    """`evidence` has a row for each candidate. `accept` updates those that are still `open`."""

    def __init__(self, found: Detections, instant: Instant, backgrounds: Sequence[Planes]) -> None:
        search = instant.settings.search(instant)
        places = search.nearest(found.boxes)
        self._shapes, self._shares, self._distances = (t[places] for t in search.projections)
        self.points = centres(found.boxes) / instant.site.layout.size
        self.open = np.ones(len(found), np.bool_)
        self._hidden, self._overlaps = np.zeros((2, *self._shares.shape), np.float32)

        views, shares = (self._shares > 0).sum(axis=1), self._shares.sum(axis=1)
        self.evidence = np.zeros((len(found), len(EVIDENCE)))
        self.evidence[:, :5] = np.array(
            [found.scores, found.scores / views, views, shares, shares]
        ).T
        self._tables = list[Floats]()
        self._maps, self._on_maps, self._covered = [], [], []
        for view, (picture, background) in enumerate(
            zip(instant.pictures, backgrounds, strict=False)
        ):
            self._maps.append(foreground(picture, background))
            self._covered.append(np.zeros(background.shape[1:], np.bool_))
            zoom = background.shape[2] / picture.width, background.shape[1] / picture.height
            self._on_maps.append(self._shapes[:, view] * np.array(zoom * 2, np.float32))
        if backgrounds:
            self._measure_foreground()

    @property
    def unexplained(self) -> float:
        """The greatest share of foreground in what the objects leave of a view."""
        pairs = zip(self._maps, self._covered, self._shares.sum(axis=0), strict=False)
        shares = [
            values.sum() / max(int((~covered).sum()), 1) for values, covered, used in pairs if used
        ]
        return float(max(shares, default=0))

    def accept(self, index: int) -> None:
        """Make a candidate an object."""
        _stand_among(
            index,
            self.points,
            self._shapes,
            self._shares,
            self._distances,
            self._hidden,
            self._overlaps,
            self.open,
            self.evidence,
        )
        for view in np.flatnonzero(self._shares[index]) if self._maps else ():
            values, table, shapes = self._maps[view], self._tables[view], self._on_maps[view]
            _cover(values, self._covered[view], shapes[index])
            _sum_up(values, table)
            _measure_left(table, shapes, self.open, int(view), self._left, self.evidence)

    def _measure_foreground(self) -> None:
        for values in self._maps:
            self._tables.append(np.zeros(np.add(values.shape, 1), np.float32))
            _sum_up(values, self._tables[-1])
        views, weights = zip(self._tables, self._on_maps, strict=True), self._shares
        parts = np.stack([_part_means(table, shapes, PARTS) for table, shapes in views], axis=1)
        self._left = parts[..., :3].mean(axis=2)
        self.evidence[:, WITHOUT_BACKGROUND:] = np.column_stack(
            [
                np.einsum("cvp,cv->cp", parts, weights / weights.sum(axis=1, keepdims=True)),
                np.where(weights > 0.5, self._left, 1).min(axis=1),
                self._left.sum(axis=1),
                self._left.max(axis=1),
            ]
        )


@kernel
def _stand_among(
    index: int,
    points: Array,
    shapes: Floats,
    shares: Floats,
    distances: Floats,
    hidden: Floats,
    overlaps: Floats,
    is_open: Array,
    evidence: Array,
) -> None:
    """Update the others' geometry for an object at `index`, and close those that are too near."""
    for other in range(len(points)):
        squared = 0.0
        for axis in range(3):
            squared += (points[other, axis] - points[index, axis]) ** 2
        if squared < APART**2 or not is_open[other]:
            is_open[other] = False
            continue
        clear = overlap = 0.0
        for view in range(shares.shape[1]):
            ours, theirs = shapes[index, view], shapes[other, view]
            width = min(ours[2], theirs[2]) - max(ours[0], theirs[0])
            height = min(ours[3], theirs[3]) - max(ours[1], theirs[1])
            if width > 0 and height > 0:
                shared = width * height
                iou = shared / (_area(ours) + _area(theirs) - shared)
                overlaps[other, view] = max(overlaps[other, view], iou)
                if distances[index, view] < distances[other, view]:
                    hidden[other, view] = max(hidden[other, view], shared / _area(theirs))
            clear += shares[other, view] * (1 - hidden[other, view])
            overlap += overlaps[other, view]
        row = evidence[other]
        row[4], row[5] = clear, overlap / row[2]
        row[6], row[7] = max(row[6], np.exp(-squared)), max(row[7], np.exp(-squared / 3))


@inner_kernel
def _area(box: Floats) -> float:
    return float((box[2] - box[0]) * (box[3] - box[1]))


@inner_kernel
def _span(shape: Floats, axis: int, first: float, last: float, length: int) -> tuple[int, int]:
    """The pixels between two shares of a side, within the map."""
    start, side = shape[axis] + 0.5, shape[axis + 2] - shape[axis]
    return int(min(max(start + first * side, 0), length)), int(
        min(max(start + last * side, 0), length)
    )


@kernel
def _cover(values: Floats, covered: Array, shape: Floats) -> None:
    left, right = _span(shape, 0, -MARGIN, 1 + MARGIN, values.shape[1])
    top, bottom = _span(shape, 1, -0.1, 1.05, values.shape[0])
    values[top:bottom, left:right] = 0
    covered[top:bottom, left:right] = True


@kernel
def _sum_up(values: Floats, table: Floats) -> None:
    """Fill a summed-area table, whose first row and column stay zero."""
    for y in range(len(values)):
        total, row, above, sums = np.float32(0), values[y], table[y, 1:], table[y + 1, 1:]
        for x in range(len(row)):
            total += row[x]
            sums[x] = above[x] + total


@kernel
def _part_means(table: Floats, shapes: Floats, parts: Array) -> Floats:
    means = np.zeros((len(shapes), len(parts)), np.float32)
    for index in range(len(shapes)):
        for part in range(len(parts)):
            sides = parts[part, 0], parts[part, 1], parts[part, 2], parts[part, 3]
            means[index, part] = _mean(table, shapes, index, sides)
    return means


@kernel
def _measure_left(
    table: Floats, shapes: Floats, is_open: Array, view: int, left: Floats, evidence: Array
) -> None:
    """Update the unexplained foreground in one view, and its sum and maximum over all."""
    for index in range(len(shapes)):
        if is_open[index]:
            left[index, view] = _mean(table, shapes, index, BODY)
            total = most = 0.0
            for each in range(left.shape[1]):
                total, most = total + left[index, each], max(most, left[index, each])
            evidence[index, -2], evidence[index, -1] = total, most


@inner_kernel
def _mean(table: Floats, shapes: Floats, index: int, part: tuple[float, ...]) -> float:
    x1, x2 = _span(shapes[index], 0, part[0], part[2], table.shape[1] - 1)
    y1, y2 = _span(shapes[index], 1, part[1], part[3], len(table) - 1)
    total = table[y2, x2] - table[y1, x2] - table[y2, x1] + table[y1, x1]
    return float(total / max((x2 - x1) * (y2 - y1), 1))
