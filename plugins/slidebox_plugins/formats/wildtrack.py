"""People on a ground grid, in the layout of WILDTRACK, MultiviewX and Terrace."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    DataFormat,
    Sample,
    SlideboxError,
    boxes_around,
    parameter,
    read_cameras,
    read_text,
)
from slidebox.components import suggest
from slidebox.images import list_files, list_images
from slidebox.multiview import PERSON, Rig, Views
from slidebox_plugins.formats.instants import Frames, instant, sound

LABELS, FRAMES = "annotations_positions", "Image_subsets"


@frozen(kw_only=True)
class Ground:
    """The grid that a positionID counts through, row by row."""

    cells: tuple[int, int] = parameter(help="Along X and along Y.", at_least=1, at_most=100_000)
    first: tuple[float, float] = parameter(help="X and Y of position 0.")
    pitch: float = parameter(help="The distance between positions.", above=0)
    metre: float = parameter(help="One metre, in the calibration's units.", above=0)
    last_training: int | None = parameter(
        None, "The number of the last frame in train; if left out, the first 90% are."
    )

    def place(self, position: int) -> Array:
        row, column = divmod(position, self.cells[0])
        return np.array([self.first[0] + column * self.pitch, self.first[1] + row * self.pitch])


KNOWN = {  # by a word in the names of their calibration files
    "terrace": Ground(
        cells=(30, 44), first=(-375, -1375), pitch=250, metre=1000, last_training=2500
    ),
    "cvlab": Ground(cells=(480, 1440), first=(-300, -900), pitch=2.5, metre=100),
    "extr_camera": Ground(cells=(1000, 640), first=(0, 0), pitch=0.025, metre=1),
}


@frozen(kw_only=True)
class Wildtrack(DataFormat):
    """A JSON file of ground positions for each instant, frames by camera, and the calibration.

    A person is an upright box of 0.5 by 0.5 by 1.8 m, who faces the way that they walk.
    """

    name = "wildtrack"
    has_splits = True

    ground: Ground | None = parameter(None, "Known for Terrace, WILDTRACK and MultiviewX.")

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return (path / LABELS).is_dir() and (path / FRAMES).is_dir()

    def splits(self, path: Path) -> list[str]:
        return ["train", "test"]

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        folders = sorted(path.glob("calibration*"))
        if not (folders and self.recognises(path)):
            raise SlideboxError(f"{path} must hold the folders {LABELS}, {FRAMES} and calibration.")
        by_camera = dict.fromkeys(image.parent for image in list_images(path / FRAMES))
        frames = Frames(list(by_camera), read_cameras(folders[0]))
        ground = self.ground or _known_ground(folders[0])
        size = np.multiply(PERSON, ground.metre)
        (x1, y1), (x2, y2) = ground.first, ground.place(math.prod(ground.cells) - 1).tolist()
        rig = Rig(frames.cameras, ((x1, y1, 0.0), (x2, y2, float(size[2]))))

        files = _of_split(list_files(path / LABELS, {".json"}), split, ground.last_training)
        instants = list(_instants(files, ground, problems))
        for index, (file, people) in enumerate(instants):
            middles = np.reshape([[*place, size[2] / 2] for _, place in people], (-1, 3))
            boxes = boxes_around(middles, size)
            around = [dict(others) for _, others in instants[max(index - 1, 0) : index + 2]]
            headings = np.array([_heading(person, around, ground.metre) for person, _ in people])
            kept = sound(boxes, rig.cameras, str(file), problems)
            views, labels = Views(frames.of(file.stem), rig), ["person"] * len(kept)
            yield instant(views, boxes[kept], labels, headings[kept])


def _known_ground(calibration: Path) -> Ground:
    names = " ".join(file.name.lower() for file in list_files(calibration, {".xml"}))
    for word, ground in KNOWN.items():
        if word in names:
            return ground
    raise SlideboxError(
        f"The ground grid of {calibration.parent} is not a known one. Give the format "
        "wildtrack a table `ground` with cells, first, pitch and metre."
    )


def _of_split(files: list[Path], split: str | None, last: int | None) -> list[Path]:
    if split is None:
        return files
    if split not in ("train", "test"):
        raise SlideboxError(f"There is no split '{split}'. {suggest(split, ('train', 'test'))}")
    times = [int(file.stem) if file.stem.isdecimal() else n for n, file in enumerate(files)]
    end = 0.9 * max(times, default=0) if last is None else last
    return [f for f, time in zip(files, times, strict=True) if (time <= end) == (split == "train")]


def _instants(
    files: list[Path], ground: Ground, problems: list[str]
) -> Iterator[tuple[Path, list[tuple[str, Array]]]]:
    for file in files:
        try:
            entries = [(e.get("personID"), e["positionID"]) for e in json.loads(read_text(file))]
        except SlideboxError, ValueError, TypeError, KeyError, AttributeError, RecursionError:
            problems.append(f"{file}: left out, since it is not a list of people with positionID.")
            continue
        people = []
        for person, position in entries:
            if type(position) is int and 0 <= position < math.prod(ground.cells):
                people.append(("" if person is None else str(person), ground.place(position)))
            else:
                problems.append(f"{file}: the position {position!r} is off the grid; left out.")
        yield file, people


def _heading(person: str, around: Sequence[dict[str, Array]], metre: float) -> float:
    """From the instant before to the one after. Whoever stands still could face any way."""
    track = [people[person] for people in around if person and person in people]
    x, y = track[-1] - track[0] if track else (0, 0)
    return math.atan2(y, x) if math.hypot(x, y) >= 0.3 * metre else math.nan
