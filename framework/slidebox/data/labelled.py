"""What formats share: finding a label's image, and making its boxes sound."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import numpy as np

from slidebox.core.boxes import share_inside, sizes
from slidebox.data.sample import Sample
from slidebox.images.decode import TURNED, read_header
from slidebox.images.files import list_images
from slidebox.support.arrays import Boxes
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


class ImageIndex:
    """The images below a folder, found by the loose names that label files give them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.images = list_images(folder)
        self._by_stem: dict[str, list[Path]] = defaultdict(list)
        for image in self.images:
            self._by_stem[_folded(image.stem)].append(image)

    def find(self, *names: str) -> Path:
        """The one image that fits the first name that any fits, whatever its extension."""
        for name in filter(None, names):
            written = PureWindowsPath(_folded(name))  # which splits at either kind of slash
            fits = self._by_stem.get(written.stem) or self._by_stem.get(written.name, [])
            closeness = [_closeness(written, image) for image in fits]
            best = [fit for fit, c in zip(fits, closeness, strict=True) if c == max(closeness)]
            if len(best) == 1:
                return best[0]
            if best:
                raise SlideboxError(f"the image '{name}' could be {best[0]} or {best[1]}")
        raise SlideboxError(f"there is no image '{names[0]}' below {self.folder}")


def _folded(name: str) -> str:
    """macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def _closeness(written: PureWindowsPath, image: Path) -> tuple[int, int, bool]:
    """How many enclosing folders agree, then how many others, then whether the extension does."""
    pairs = zip(written.parent.parts[::-1], image.parent.parts[::-1], strict=False)
    same = [ours == _folded(theirs) for ours, theirs in pairs]
    return [*same, False].index(False), sum(same), written.suffix == image.suffix.casefold()


def labelled_image(
    image: Path,
    marks: Iterable[Mark],
    origin: object,
    problems: list[str],
    stated_size: tuple[float, float] = (0, 0),
) -> Sample:
    """A sample with sound boxes on the upright image. `origin` names the label file."""
    marks = list(marks)
    boxes = np.array([mark.box for mark in marks], np.float64).reshape(-1, 4)
    boxes = np.where(np.isfinite(boxes).all(axis=1, keepdims=True), boxes, 0)
    boxes = boxes.clip(-FARTHEST, FARTHEST)
    try:
        stored, orientation = read_header(image)
    except SlideboxError:
        # Kept, so that it fails by name where it is opened and is not quietly left uncounted.
        stored, orientation, stated_size = (FARTHEST, FARTHEST), 1, (0, 0)
    upright = stored[::-1] if orientation in TURNED else stored

    inverted = sizes(boxes).min(axis=1) < 0
    if stated_size == stored != upright:
        boxes = _turn_upright(boxes, stored, orientation)
    elif all(stated_size) and stated_size != upright:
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
        elif mark in kept:
            problems.append(f"{note} is a duplicate; left out.")
        else:
            kept[mark] = index
            if inverted[index]:
                problems.append(f"{note} has its corners swapped; repaired.")
    return Sample(
        str(image),
        image,
        boxes[list(kept.values())],
        [mark.label for mark in kept],
        [mark.ignored or mark.difficult for mark in kept],
        difficult=[mark.difficult and not mark.ignored for mark in kept],
    )


def _turn_upright(boxes: Boxes, stored: tuple[int, int], orientation: int) -> Boxes:
    """For the EXIF orientations that swap width and height."""
    x, y = boxes[:, [1, 3]], boxes[:, [0, 2]]
    x = stored[1] - x if orientation in (6, 7) else x
    y = stored[0] - y if orientation in (7, 8) else y
    return np.stack([x, y], axis=2).reshape(-1, 4)
