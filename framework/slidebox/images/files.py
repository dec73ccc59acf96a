"""Finding image files."""

import os
import re
from pathlib import Path

SUFFIXES = {".avif", ".bmp", ".gif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg", ".pbm", ".pgm"}
SUFFIXES |= {".png", ".pnm", ".ppm", ".tif", ".tiff", ".webp"}


def list_files(folder: Path, suffixes: set[str]) -> list[Path]:
    """The files below `folder`, frame 2 before frame 10, without hidden ones such as `._a.jpg`."""
    found = [
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not path.is_dir()
    ]
    return sorted(found, key=_by_number)


def list_images(folder: str | os.PathLike[str]) -> list[Path]:
    return list_files(Path(folder), SUFFIXES)


def _by_number(path: Path) -> tuple[list[str | int], Path]:
    pieces = re.split(r"(\d+)", path.as_posix().casefold())
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)], path
