"""Finding label files, and the folder of the images that they name."""

import itertools
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from slidebox import ImageIndex, Sample, SlideboxError
from slidebox.images import list_files

IMAGES_HELP = "The folder of images, relative to the labels; looked for nearby if left out."
IMAGE_FOLDERS = "JPEGImages", "images", "Images", "pos"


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


def above(folder: Path) -> Path:
    return folder.parent if folder.name not in ("", "..") else folder / ".."


def images_near(
    labels: Path, given: str | None, index: Callable[[Path], ImageIndex] = ImageIndex
) -> ImageIndex:
    """The images below the labels' folder, else in a folder of a usual name beside it."""
    folder = labels if labels.is_dir() else labels.parent
    if given is not None:
        return index(folder / given)
    parent = above(folder)
    places = [folder, *(parent / name for name in IMAGE_FOLDERS)]
    if parent.name.lower() in ("labels", "annotations"):  # as for labels/train
        places += [above(parent) / name / folder.name for name in IMAGE_FOLDERS]
        parent = above(parent)
    indexes = (index(place) for place in places if place.is_dir())
    return next((found for found in indexes if found.images), None) or index(parent)


def required(found: Path | SlideboxError) -> Path:
    if isinstance(found, SlideboxError):
        raise found
    return found


def without_labels(images: ImageIndex, samples: Sequence[Sample], taken: set[Path]) -> list[Path]:
    """The images that lie among the samples' own, and that no label file has taken."""
    folders = {sample.image.parent for sample in samples}
    return [image for image in images.images if image.parent in folders and image not in taken]
