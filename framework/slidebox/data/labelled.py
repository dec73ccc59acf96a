"""What formats share: making an image's boxes sound."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slidebox.boxes.aligned import share_inside, sizes
from slidebox.boxes.turned import least_rectangle, split_turned, turned_boxes, wrap_angles
from slidebox.core.sample import Sample
from slidebox.images.decode import read_header
from slidebox.images.raster import TURNED
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError

FARTHEST = 10**9
THINNEST = 1.0
"""In pixels. A box under this is a slip of the mouse, or in fractions of the image."""
TIGHTER = 0.85
"""A polygon is turned if its least rectangle has under this share of its upright box's area."""


class Mark(NamedTuple):
    """One box as a label file has it: half-open corners in pixels, from 0."""

    box: tuple[float, float, float, float]
    label: str = ""
    ignored: bool = False
    """A region to ignore, such as a crowd."""
    difficult: bool = False
    """One object that counts neither way."""
    outline: tuple[tuple[float, float], ...] = ()
    """The polygon that the box is around. Four corners start at the object's own top left."""


def labelled_image(
    image: Path,
    marks: Iterable[Mark],
    origin: object,
    problems: list[str],
    stated_size: tuple[float, float] = (0, 0),
    ignores_exif: bool = False,
    pixels: Array | None = None,
) -> Sample:
    """A sample with sound boxes on the upright image. `origin` names the label file.

    The boxes fit whichever orientation `stated_size` says. If that does not tell, they are on the
    upright image, or with `ignores_exif` on the image as it is stored. With `pixels`, `image` is
    only their name.
    """
    marks = list(marks)
    boxes = np.array([mark.box for mark in marks], np.float64).reshape(-1, 4)
    finite = np.asarray(np.isfinite(boxes).all(axis=1))
    boxes = np.where(finite[:, None], boxes, 0).clip(-FARTHEST, FARTHEST)
    try:
        stored, orientation = (
            read_header(image) if pixels is None else ((pixels.shape[1], len(pixels)), 1)
        )
    except SlideboxError:
        # Kept, so that it fails by name where it is opened and is not quietly left uncounted.
        stored, orientation, stated_size = (FARTHEST, FARTHEST), 1, (0, 0)
    upright = stored[::-1] if orientation in TURNED else stored

    inverted = sizes(boxes).min(axis=1) < 0
    tells = stored != upright and stated_size in (stored, upright)
    if not (stated_size == stored if tells else ignores_exif):
        orientation = 1
    boxes = _turn_upright(boxes.reshape(-1, 2), stored, orientation).reshape(-1, 4)
    if all(stated_size) and stated_size not in (stored, upright):
        problems.append(
            f"{origin}: the labels are for {stated_size[0]:g}x{stated_size[1]:g} pixels, but "
            f"{image.name} has {upright[0]}x{upright[1]}; the boxes are used as written."
        )
    boxes = np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)

    inside = share_inside(boxes, np.array([[0.0, 0.0, *upright]]))[:, 0]
    kept: dict[Mark, int] = {}
    for index, (mark, size) in enumerate(zip(marks, sizes(boxes).tolist(), strict=True)):
        if not finite[index]:
            problem = "is not four numbers; left out"
        elif min(size) < THINNEST:
            problem = "is empty, or under a pixel; left out"
        elif inside[index] < 0.25 and not (mark.ignored or mark.difficult):
            problem = "is far outside the image; left out"
        elif tuple(size) == upright and inside[index] < 0.9:
            problem = "has the image's own size but lies partly outside; left out"
        elif mark in kept:
            problem = "is a duplicate; left out"
        else:
            kept[mark] = index
            problem = "has its corners swapped; repaired" if inverted[index] else ""
        if problem:
            problems.append(f"{origin}: the box {tuple(mark.box)} in {image.name} {problem}.")
    boxes, turned = boxes[list(kept.values())], None
    if any(mark.outline for mark in kept):
        outlines = (
            _turn_upright(np.reshape(m.outline, (-1, 2)), stored, orientation) for m in kept
        )
        turned = np.array(list(map(_turned_box, boxes, outlines, strict=True)))
    return Sample(
        str(image),
        image if pixels is None else pixels,
        boxes,
        [mark.label for mark in kept],
        [mark.ignored or mark.difficult for mark in kept],
        difficult=[mark.difficult and not mark.ignored for mark in kept],
        turned=turned if turned is not None and turned[:, 4].any() else None,
    )


def _turned_box(box: Array, outline: Array) -> Array:
    """The least rectangle around the outline, or the upright box where that is about as good."""
    upright = np.append(box, 0)
    if len(outline) < 3 or not (np.abs(outline) <= FARTHEST).all():
        return upright
    middle, sides, angle = split_turned(least_rectangle(outline)[None])
    if sides.min() < THINNEST:
        return upright
    if len(outline) != 4:  # a round outline has no angle to speak of
        tighter = sides.prod() < TIGHTER * sizes(box[None]).prod()
        return turned_boxes(middle, sides, angle)[0] if tighter else upright
    (x, y), (last_x, last_y) = outline[[1, 3]] - outline[0]
    x, y = (x, y) if x * last_y >= y * last_x else (last_x, last_y)  # the top side, left to right
    quarters = round((np.degrees(np.arctan2(-y, x)) - angle[0]) / 90)
    sides = sides[:, ::-1] if quarters % 2 else sides
    return np.asarray(turned_boxes(middle, sides, wrap_angles(angle + 90 * quarters))[0])


def _turn_upright(points: Array, stored: tuple[int, int], orientation: int) -> Array:
    if orientation == 1:
        return points
    x, y = points.T
    width, height = stored
    if orientation in TURNED:
        x, y, width, height = y, x, height, width
    x = width - x if orientation in (2, 3, 6, 7) else x
    y = height - y if orientation in (3, 4, 7, 8) else y
    return np.column_stack([x, y])
