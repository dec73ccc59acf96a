"""What the label formats share: finding their files, and reading past a fault."""

import itertools
import json
import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias
from xml.etree import ElementTree

import numpy as np

from slidebox import (
    ImageIndex,
    Sample,
    SlideboxError,
    list_files,
    list_images,
    read_bytes,
    read_text,
    suggest,
)

Corners: TypeAlias = tuple[float, float, float, float]

IMAGES_HELP = "The folder of images, relative to the labels; looked for nearby if left out."
IMAGE_FOLDERS = ("jpegimages", "images", "pos")
SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}
WRONG_SHAPE = (LookupError, TypeError, AttributeError, ArithmeticError)
"""What parsed JSON raises when it is not laid out as its format says."""


def label_files(path: Path, *suffixes: str) -> list[Path]:
    if path.is_dir():
        return list_files(path, set(suffixes))
    return [path] if path.suffix.lower() in suffixes else []


def start_of(file: Path) -> str:
    """Enough to recognise a format by, even in an encoding that reading it will refuse."""
    try:
        with file.open("rb") as opened:
            return opened.read(1 << 16).replace(b"\0", b"").decode("ascii", "ignore").strip()
    except OSError:
        return ""


def any_starts(path: Path, suffix: str, pattern: str) -> bool:
    """Whether the pattern is in one of the first files. A README may come before the labels."""
    starts = filter(None, map(start_of, label_files(path, suffix)))
    return any(re.search(pattern, start) for start in itertools.islice(starts, 20))


def read_xml(file: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_bytes(file).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"it is not valid XML: {error}") from None


def read_json(file: Path) -> Any:
    try:
        return json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None


def images_near(labels: Path, given: str | None) -> ImageIndex:
    """The images below the labels' folder, else in a folder of a usual name beside it."""
    folder = labels if labels.is_dir() else labels.parent
    if given is not None:
        return ImageIndex(folder / given)
    if (index := ImageIndex(folder)).images:
        return index
    parent = folder.parent if folder.name not in ("", "..") else folder / ".."
    usual = [other for other in sorted(parent.iterdir()) if other.name.lower() in IMAGE_FOLDERS]
    return ImageIndex(next((other for other in usual if list_images(other)), parent))


def find_image(images: ImageIndex, file: Path, *names: str) -> Path:
    """The image that a label file names: where it says, or else the only one that fits."""
    stated = Path(os.path.normpath(file.parent / names[0].replace("\\", "/")))
    return stated if os.path.isfile(stated) else images.find(*names)  # noqa: PTH113  (never raises)


def split_key(name: str) -> str:
    return SPLIT_NAMES.get(name.casefold(), name.casefold())


def of_split(files: Sequence[Path], root: Path, split: str | None, stems: bool) -> list[Path]:
    """The files below a folder of that name. With `stems`, also `instances_NAME.json`."""
    if split is None:
        return list(files)

    def names(file: Path) -> set[str]:
        folders = file.relative_to(root).parts[:-1] if root.is_dir() else ()
        return {*folders, *([file.stem, *re.split(r"[\W_]+", file.stem)] if stems else [])} - {""}

    if chosen := [file for file in files if split_key(split) in map(split_key, names(file))]:
        return chosen
    raise no_split(root, split, set().union(*map(names, files)))


def no_split(path: Path, split: str, choices: Iterable[str]) -> SlideboxError:
    return SlideboxError(f"{path} has no split '{split}'. {suggest(split, choices)}")


@contextmanager
def leaving_out(what: str, problems: list[str]) -> Iterator[None]:
    """Note a fault in one file, line or box, and go on with the next."""
    try:
        yield
    except (SlideboxError, OSError, ValueError, *WRONG_SHAPE) as error:
        problems.append(f"{what} left out, since {reason(error)}.")


def reason(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, WRONG_SHAPE):
        return "it is not laid out as its format says"
    return str(error).rstrip(".")


def read_each(
    files: Iterable[Path], read: Callable[[Path], Sample], problems: list[str]
) -> list[Sample]:
    """One sample per label file. A file that cannot be read stops nothing else."""
    samples: dict[str, Sample] = {}
    for file in files:
        with leaving_out(f"{file}:", problems):
            add_once(samples, read(file))
    return list(samples.values())


def add_once(samples: dict[str, Sample], sample: Sample) -> None:
    """A second copy could end up on both sides of a validation."""
    if samples.setdefault(sample.name, sample) is not sample:
        raise ValueError(f"{sample.name} is labelled a second time")


def without_labels(
    images: ImageIndex, samples: Sequence[Sample], files: Sequence[Path]
) -> list[Path]:
    """The images that lie among the labelled ones, and have no label file."""
    used, stems = {sample.image for sample in samples}, {file.stem.casefold() for file in files}
    folders = {image.parent for image in used}
    return [
        image
        for image in images.images
        if image.parent in folders and image not in used and image.stem.casefold() not in stems
    ]


def read_labelled(
    path: Path,
    files: Sequence[Path],
    images: ImageIndex,
    read: Callable[[Path], Sample],
    problems: list[str],
) -> list[Sample]:
    """For the tools that write no file until an image is labelled."""
    samples = read_each(files, read, problems)
    if path.is_dir():
        missed = without_labels(images, samples, files)
        problems += [f"{image}: left out, since it has no label file." for image in missed]
    return samples


def number(text: Any) -> float:
    try:
        return float(text)
    except (ValueError, TypeError, OverflowError):
        raise ValueError(f"{'' if text is None else text!r:.40} is not a number") from None


def flag(value: Any) -> bool:
    return str(value).strip().lower() in ("1", "1.0", "true", "yes")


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
