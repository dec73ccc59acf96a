"""From the paths that a user gives `slidebox detect` to the files that it searches."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from slidebox.images.files import SUFFIXES, by_number, walk
from slidebox.images.video import VIDEO_SUFFIXES
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.progress import log

NOT_PICTURES = {".aae", ".csv", ".db", ".html", ".ini", ".json", ".jsonl", ".md", ".names"}
NOT_PICTURES |= {".slidebox", ".toml", ".txt", ".xml", ".xmp", ".yaml", ".yml"}
"""Labels, notes and the like, which nobody expects to be searched."""
NAMED = 10
"""Of the files with one suffix that are not searched, so many are named and the rest counted."""


def as_paths(inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[Path]:
    """One path or several, as a list."""
    return list(map(Path, [inputs] if isinstance(inputs, str | os.PathLike) else inputs))


def expand_folders(inputs: Iterable[Path], drawings: Path | None) -> list[Path]:
    """The inputs, with each folder replaced by its images and videos, except our `drawings`."""
    paths: list[Path] = []
    for path in inputs:
        paths += _searchable(path, drawings) if path.is_dir() else [path]
    return paths


def own_files(inputs: Iterable[Path], suffixes: tuple[str, ...]) -> list[Path]:
    """The inputs, with each folder replaced by its files of a scanner's own types."""
    endings, paths = tuple(suffix.lower() for suffix in suffixes), list[Path]()
    for path in inputs:
        files, failures = walk(path)
        found = [file for file in files if file.name.lower().endswith(endings)] + list(failures)
        if path.is_dir() and not found:
            raise SlideboxError(f"There are no {' or '.join(suffixes)} files in {path}.")
        paths += by_number(found) or [path]
    return paths


def _searchable(folder: Path, drawings: Path | None) -> list[Path]:
    files, failures = walk(folder)
    if drawings and _real(folder) in (inside := _real(drawings)).parents:
        files = [file for file in files if inside not in _real(file).parents]
    by_suffix = defaultdict(list)
    for file in files:
        by_suffix[file.suffix.lower()].append(file)
    wanted = SUFFIXES | VIDEO_SUFFIXES
    for suffix in sorted(by_suffix.keys() - wanted - NOT_PICTURES):
        others = by_number(by_suffix[suffix])
        names = printable(", ".join(map(str, others[:NAMED])))
        more = f" and {len(others) - NAMED:,} more" if len(others) > NAMED else ""
        log.warning("Not searched, being no known kind of image or video: %s%s.", names, more)
    # A folder that can't be listed stays in, to fail by name as an unreadable file does.
    found = [file for suffix in wanted for file in by_suffix[suffix]] + list(failures)
    if not found:
        raise SlideboxError(f"There are no images or videos in {folder}.")
    return by_number(found)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # `resolve` raises on a loop of links
