"""Splits, by the names of files and folders."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from slidebox import SlideboxError, suggest

USUAL_SPLITS = "train", "val", "test"
SPLIT_NAMES = {"training": "train", "valid": "val", "validation": "val", "testing": "test"}


def split_key(name: str) -> str:
    """One spelling for `Validation`, `valid` and COCO's `val2017`."""
    word = re.sub(r"^(train|val|test)\d{4}$", r"\1", name.casefold())
    return SPLIT_NAMES.get(word, word)


def named_like(split: str, names: Iterable[str]) -> set[str]:
    """The names that stand for the split. `val2017` does not stand for `val2014`."""
    wanted = split.casefold()
    by_year = wanted[-4:].isdecimal()
    return {
        name
        for name in names
        if name.casefold() == wanted or (not by_year and split_key(name) == split_key(wanted))
    }


def split_names(names: Iterable[str]) -> list[str]:
    """Each split once, with train, val and test so spelt and first."""
    keys = {key if (key := split_key(name)) in USUAL_SPLITS else name for name in names if name}
    return [key for key in USUAL_SPLITS if key in keys] + sorted(keys - set(USUAL_SPLITS))


def splits_in(files: Iterable[Path], root: Path, stems: bool) -> list[str]:
    """Those of train, val and test that `of_split` finds in a folder."""
    if not root.is_dir():
        return []
    keys = {split_key(name) for file in files for name in _names(file, root, stems)}
    return [key for key in USUAL_SPLITS if key in keys]


def of_split(files: Sequence[Path], root: Path, split: str | None, stems: bool) -> list[Path]:
    """The files below a folder of that name. With `stems`, also `instances_NAME.json`."""
    if split is None:
        return list(files)
    names = {file: _names(file, root, stems) for file in files}
    every = set().union(*names.values())
    if wanted := named_like(split, every):
        return [file for file in files if names[file] & wanted]
    raise no_split(root, split, every)


def _names(file: Path, root: Path, stems: bool) -> set[str]:
    folders = file.relative_to(root).parts[:-1] if file != root else ()
    return {*folders, *([file.stem, *re.split(r"[\W_]+", file.stem)] if stems else [])} - {""}


def no_split(path: Path, split: str, choices: Iterable[str]) -> SlideboxError:
    return SlideboxError(f"{path} has no split '{split}'. {suggest(split, choices)}")
