"""Splits, by the names of files and folders."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from slidebox import (
    SlideboxError,
    suggest,
)

SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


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
