"""Finding image files."""

import os
import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from slidebox.support.escaping import printable
from slidebox.support.progress import log

SUFFIXES = {".apng", ".avif", ".bmp", ".btf", ".gif", ".heic", ".heif", ".hif", ".j2k", ".jfif"}
SUFFIXES |= {".jp2", ".jpe", ".jpeg", ".jpg", ".mpo", ".pbm", ".pfm", ".pgm", ".png", ".pnm"}
SUFFIXES |= {".ppm", ".tif", ".tiff", ".webp"}


def list_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files below `folder`, frame 2 before frame 10, without hidden ones such as `._a.jpg`."""
    files, failures = walk(folder)
    for reason in failures.values():
        log.warning("%s", printable(reason))
    return by_number([path for path in files if path.suffix.lower() in suffixes])


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    """The image files below `folder`, as `list_files` orders them."""
    return list_files(Path(folder), SUFFIXES)


def walk(folder: Path) -> tuple[list[Path], dict[Path, str]]:
    """Every file below `folder` that is not hidden, and why some folders could not be listed.

    Links to folders are followed last, so a folder is listed once, under its own name if it can be.
    """
    files: list[Path] = []
    failures: dict[Path, str] = {}
    # A link up to a parent is a loop, and would bring in the folder's neighbours.
    seen = set(Path(os.path.realpath(folder)).parents)
    waiting = deque([folder] if folder.is_dir() else [])
    while waiting:
        current = waiting.popleft()
        if (real := Path(os.path.realpath(current))) in seen:
            continue
        seen.add(real)
        try:
            for entry in _visible(current):
                path = current / entry.name
                if entry.is_dir(follow_symlinks=False):
                    waiting.appendleft(path)
                elif entry.is_symlink() and os.path.isdir(path):  # noqa: PTH112  (never raises)
                    waiting.append(path)
                else:
                    files.append(path)
        except OSError as error:
            failures[current] = f"Cannot list the folder {current}: {error.strerror}."
    return files, failures


def by_number(paths: list[Path]) -> list[Path]:
    """Sorted by name, with runs of digits as numbers."""

    def key(path: Path) -> tuple[list[str | int], Path]:
        pieces = re.split(r"(\d+)", path.as_posix().casefold())
        return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path

    return sorted(paths, key=key)


def _visible(folder: Path) -> Iterator[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        ordered = sorted(entries, key=lambda entry: entry.name)
    return (entry for entry in ordered if not entry.name.startswith("."))
