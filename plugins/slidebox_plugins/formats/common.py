"""What the label formats share."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from slidebox import ImageIndex, Sample, SlideboxError, list_files, list_images

IMAGES_HELP = "The folder of images, relative to the labels; looked for nearby if left out."
IMAGE_FOLDERS = ("jpegimages", "images", "pos")


def label_files(path: Path, suffix: str) -> list[Path]:
    if path.is_dir():
        return list_files(path, {suffix})
    return [path] if path.suffix.lower() == suffix else []


def start_of_first(path: Path, suffix: str) -> bytes:
    """The first bytes of the first label file that has any, to recognise a format by."""
    for file in label_files(path, suffix):
        with file.open("rb") as opened:
            if start := opened.read(4096).strip():
                return start
    return b""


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


def read_each(
    files: Iterable[Path], read: Callable[[Path], Sample], problems: list[str]
) -> Iterator[Sample]:
    """One sample per label file. A file that cannot be read stops nothing else."""
    for file in files:
        try:
            yield read(file)
        except (SlideboxError, ValueError) as error:
            problems.append(f"{file}: left out, since {str(error).rstrip('.')}.")


def number(text: str | None) -> float:
    try:
        return float(text or "")
    except ValueError:
        raise ValueError(f"{text or ''!r} is not a number") from None


def corners(texts: Iterable[str | None], origin: int) -> tuple[float, float, float, float]:
    """Pixels counted from 1 name the last pixel of a box; those from 0 name its far edge."""
    x1, y1, x2, y2 = map(number, texts)
    return x1 - origin, y1 - origin, x2, y2
