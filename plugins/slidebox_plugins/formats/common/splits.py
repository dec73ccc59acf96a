"""Splits, by the names of files and folders."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from slidebox import ImageIndex, SlideboxError
from slidebox.components import suggest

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


class SplitFolders:
    """The images of an index, by the names of the folders that they lie in."""

    def __init__(self, images: ImageIndex) -> None:
        self.images = images
        self._below: dict[str, list[Path]] = defaultdict(list)
        for image in images.images:
            words = image.relative_to(images.folder).parts[:-1]
            for key in {key for word in words for key in (word.casefold(), split_key(word))}:
                self._below[key].append(image)

    def named(self, split: str) -> ImageIndex | None:
        """Those in a folder that is named like the split, if there is one."""
        images = self._below.get(split.casefold()) or self._below.get(split_key(split))
        return ImageIndex(self.images.folder, images) if images else None

    def of_file(self, file: Path) -> ImageIndex | None:
        """For `instances_val2017.json`, `cam1.csv` or `cam1/boxes.csv`, away from their images."""
        words = [w for w in re.split(r"[\W_]+", file.stem) if split_key(w) in USUAL_SPLITS]
        inside = file.parent == self.images.folder
        if inside and not words and file.stem.casefold() not in self._below:
            return None
        names = [file.stem, *words, *([] if inside else [file.parent.name])]
        return next(filter(None, map(self.named, names)), None)
