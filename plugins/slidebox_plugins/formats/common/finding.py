"""Finding label files, and the images that they name."""

import itertools
import os
import re
from collections.abc import Sequence
from pathlib import Path

from slidebox import (
    ImageIndex,
    Sample,
    list_files,
    list_images,
)

IMAGES_HELP = "The folder of images, relative to the labels; looked for nearby if left out."
IMAGE_FOLDERS = ("jpegimages", "images", "pos")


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
