"""What formats share: making an image's boxes sound."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from slidebox.boxes.aligned import share_inside, sizes
from slidebox.core.sample import Sample
from slidebox.images.decode import read_header
from slidebox.images.raster import TURNED
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError

FARTHEST = 10**9
THINNEST = 1.0
"""In pixels. A box under this is a slip of the mouse, or in fractions of the image."""


class Mark(NamedTuple):
    """One box as a label file has it: half-open corners in pixels, from 0."""

    box: tuple[float, float, float, float]
    label: str = ""
    ignored: bool = False
    """A region to ignore, such as a crowd."""
    difficult: bool = False
    """One object that counts neither way."""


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
    boxes = np.where(np.isfinite(boxes).all(axis=1, keepdims=True), boxes, 0)
    boxes = boxes.clip(-FARTHEST, FARTHEST)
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
    if stated_size == stored if tells else ignores_exif:
        boxes = _turn_upright(boxes, stored, orientation)
    if all(stated_size) and stated_size not in (stored, upright):
        problems.append(
            f"{origin}: the labels are for {stated_size[0]:g}x{stated_size[1]:g} pixels, but "
            f"{image.name} has {upright[0]}x{upright[1]}; the boxes are used as written."
        )
    boxes = np.sort(boxes.reshape(-1, 2, 2), axis=1).reshape(-1, 4)

    inside = share_inside(boxes, np.array([[0.0, 0.0, *upright]]))[:, 0]
    kept: dict[Mark, int] = {}
    for index, mark in enumerate(marks):
        note = f"{origin}: the box {tuple(mark.box)} in {image.name}"
        if not np.isfinite(mark.box).all():
            problems.append(f"{note} is not four numbers; left out.")
        elif sizes(boxes[[index]]).min() < THINNEST:
            problems.append(f"{note} is empty, or under a pixel; left out.")
        elif inside[index] < 0.25 and not (mark.ignored or mark.difficult):
            problems.append(f"{note} is far outside the image; left out.")
        elif tuple(sizes(boxes[[index]])[0]) == upright and inside[index] < 0.9:
            problems.append(f"{note} has the image's own size but lies partly outside; left out.")
        elif mark in kept:
            problems.append(f"{note} is a duplicate; left out.")
        else:
            kept[mark] = index
            if inverted[index]:
                problems.append(f"{note} has its corners swapped; repaired.")
    return Sample(
        str(image),
        image if pixels is None else pixels,
        boxes[list(kept.values())],
        [mark.label for mark in kept],
        [mark.ignored or mark.difficult for mark in kept],
        difficult=[mark.difficult and not mark.ignored for mark in kept],
    )


def _turn_upright(boxes: Boxes, stored: tuple[int, int], orientation: int) -> Boxes:
    x, y = boxes[:, [0, 2]], boxes[:, [1, 3]]
    width, height = stored
    if orientation in TURNED:
        x, y, width, height = y, x, height, width
    x = width - x if orientation in (2, 3, 6, 7) else x
    y = height - y if orientation in (3, 4, 7, 8) else y
    return np.stack([x, y], axis=2).reshape(-1, 4)
