"""Which file a name in a label file, or in a file of detections, stands for.

There is one rule: what the name states decides first, and a looser match never contradicts it.

1. A path that exists as written is that file.
2. Otherwise the files of that name are compared with it folder by folder, from the innermost.
   The one that agrees longest wins, and after that the one with the stated extension.
3. It must not lie in a folder other than the stated one. Only a name from another machine may
   have had its folder renamed, and then not to one that another name states.
4. Two names that contradict each other never share a file.

Files are indexed by name and by each tail of their folders, so time is linear in their number.
"""

import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

from slidebox.core.sample import Sample
from slidebox.images.files import SUFFIXES, list_images
from slidebox.support.errors import SlideboxError

type Folders = tuple[str, ...]
"""The innermost first."""
type Found = Path | SlideboxError
"""A name's file, or why it has none."""

IMAGE_FOLDERS = frozenset({"images", "image", "img", "imgs", "jpegimages", "pngimages"})
LABEL_FOLDERS = frozenset({"annotations", "annotation", "labels", "label"})
LABEL_SUFFIXES = {".csv", ".json", ".txt", ".xml"}


class _Name(NamedTuple):
    folders: Folders
    stem: str
    suffix: str
    spelling: str
    """The last part, in its own case."""
    movable: bool = False
    """Whether its folders may be called something else here."""


def _parse(text: str) -> _Name:
    # macOS stores an accent apart from its letter.
    folder, _, last = unicodedata.normalize("NFC", text).replace("\\", "/").rpartition("/")
    stem, suffix = os.path.splitext(last.casefold())  # noqa: PTH122  (it need not be a path here)
    if suffix not in SUFFIXES and suffix not in LABEL_SUFFIXES:
        stem, suffix = stem + suffix, ""
    return _Name(_folders(folder), stem, suffix if suffix in SUFFIXES else "", last)


@lru_cache(256)  # most names share theirs
def _folders(path: str) -> Folders:
    return tuple(part.casefold() for part in path.split("/")[::-1] if part.strip("."))


def _tails(folders: Folders) -> list[Folders]:
    return [folders[:length] for length in range(len(folders) + 1)]


def _number(stem: str) -> str:
    """A key that 7 and 0007 share, and that no file name has."""
    return f"/{stem.lstrip('0')}" if stem.isdecimal() else stem


class _Lookup:
    """Files by their name and the tails of their folders, as `telling` sees those."""

    def __init__(self, files: Iterable[Path], root: Path, telling: Callable[[Folders], Folders]):
        self.names: dict[Path, _Name] = {}
        self.depths: dict[Path, int] = {}
        """How many of a file's folders are below the root, and so belong to the set."""
        self.tails: set[Folders] = set()
        self._files: dict[tuple[str, Folders], list[Path]] = defaultdict(list)
        self._best: dict[tuple[str, Folders, str], list[Path]] = {}
        self._in_image_folder: set[Path] = set()
        above = len(_parse(f"{_absolute(root)}/").folders)
        by_folder: dict[Folders, list[tuple[Path, _Name]]] = defaultdict(list)
        for file in files:
            name = _parse(_absolute(file))
            by_folder[name.folders].append((file, name))
        for whole, named in by_folder.items():
            own, folders = whole[: len(whole) - above], telling(whole)
            depth, tails = len(telling(own)), _tails(folders)
            self.tails.update(tails)
            if {*IMAGE_FOLDERS, "pos"} & set(own):
                self._in_image_folder.update(file for file, _ in named)
            for file, name in named:
                self.names[file], self.depths[file] = name._replace(folders=folders), depth
                for key in product({name.stem, _number(name.stem)}, tails):
                    self._files[key].append(file)

    def closest(self, name: _Name) -> tuple[list[Path], int]:
        """The files that fit best, and for how many folders they agree with the name."""
        by_number = not name.suffix and (name.stem, ()) not in self._files
        stem = _number(name.stem) if by_number else name.stem
        for tail in _tails(name.folders)[::-1]:
            if files := self._files.get((stem, tail)):
                if (key := (stem, tail, name.spelling)) not in self._best:
                    ranks = [self._rank(name, file, len(tail)) for file in files]
                    top = max(ranks)
                    self._best[key] = [f for f, r in zip(files, ranks, strict=True) if r == top]
                return self._best[key], len(tail)
        return [], 0

    def _rank(self, name: _Name, file: Path, shared: int) -> tuple[bool, ...]:
        own = self.names[file]
        return (
            own.suffix == name.suffix,
            own.spelling.startswith(name.spelling[: len(name.stem)]),
            self.depths[file] <= shared,
            file in self._in_image_folder,
        )


class ImageIndex:
    """The images below a folder, or the given ones, found by the names that labels give them.

    A name may have a wrong extension, either kind of slash, or another machine's folders in
    front. It never leads to a folder that it does not state, nor to one of two that fit alike.
    """

    def __init__(self, folder: Path, images: Iterable[Path] | None = None) -> None:
        self.folder = folder
        self.images = list_images(folder) if images is None else list(images)
        self._whole = images is None
        self._by_path = {_absolute(image): image for image in self.images}
        self._words = _words_below(folder, self._by_path)
        self._lookups: dict[frozenset[str], _Lookup] = {}

    def find(self, *names: str) -> Path:
        """The one image that fits the first name that any fits."""
        results = [self.find_all([name])[name] for name in names]
        found = next((result for result in results if isinstance(result, Path)), results[0])
        if isinstance(found, SlideboxError):
            raise found
        return found

    def find_all(self, names: Iterable[str], beside: Path | None = None) -> dict[str, Found]:
        """Each name's image, or the error that says why it has none.

        Give all the names of a label file at once, so that none takes another's image. They may
        also be relative to the folder `beside`.
        """
        parsed = {text: _parse(text)._replace(movable=_is_foreign(text)) for text in names}
        stated = {word for name in parsed.values() for word in name.folders}
        silent = IMAGE_FOLDERS - (stated & self._words)

        def telling(folders: Folders) -> Folders:
            return tuple(word for word in folders if word not in silent)

        if silent not in self._lookups:
            self._lookups[silent] = _Lookup(self.images, self.folder, telling)
        bases = [self.folder, *([beside] if beside else [])]
        return self._match(
            {text: name._replace(folders=telling(name.folders)) for text, name in parsed.items()},
            {text: image for text in parsed if (image := self._as_written(text, bases))},
            self._lookups[silent],
        )

    def find_by_place(self, places: Iterable[Path]) -> dict[Path, Found]:
        """For a label file per image. A place is the label file's folder and the image's name.

        The image is there, or in a parallel tree: the folder names that both trees use must
        agree, and `labels` or `Annotations` stands for `images` or `JPEGImages`.
        """
        paths = {place: _absolute(place) for place in places}
        folders = {str(Path(path).parent) for path in paths.values()}
        root = Path(os.path.commonpath([_absolute(self.folder), *folders]))
        above = len(_parse(f"{root}/").folders)

        def translated(words: Iterable[str], usual: frozenset[str]) -> Folders:
            return tuple("images" if word in usual else word for word in words)

        either = IMAGE_FOLDERS | LABEL_FOLDERS
        shared = set(translated(_words_below(root, paths.values()), either))
        shared &= set(translated(_words_below(root, self._by_path), IMAGE_FOLDERS))

        def telling(folders: Folders, usual: frozenset[str] = IMAGE_FOLDERS) -> Folders:
            return tuple(
                w for w in translated(folders[: len(folders) - above], usual) if w in shared
            )

        names, exact = {}, {}
        lookup = _Lookup(self.images, Path(root.anchor), telling)
        neighbours = _Lookup(self.images, Path(root.anchor), lambda folders: folders)
        for place, path in paths.items():
            name = _parse(path)
            names[str(place)] = name._replace(folders=telling(name.folders, either), movable=True)
            files, agreeing = neighbours.closest(name)
            if len(files) == 1 and agreeing == len(name.folders):
                exact[str(place)] = files[0]
        found = self._match(names, exact, lookup)
        return {place: found[str(place)] for place in paths}

    def _as_written(self, text: str, bases: Iterable[Path]) -> Path | None:
        for base in bases:
            joined = os.path.join(base, text.replace("\\", "/"))  # noqa: PTH118  (a Path is slow)
            if image := self._by_path.get(_absolute(joined)):
                return image
            path = Path(os.path.normpath(joined))
            is_label = path.suffix.lower() in LABEL_SUFFIXES
            if self._whole and not is_label and os.path.isfile(path):  # noqa: PTH113  (never raises)
                return path
        return None

    def _match(
        self, names: Mapping[str, _Name], exact: Mapping[str, Path], lookup: _Lookup
    ) -> dict[str, Found]:
        stated = {tail for name in names.values() for tail in _tails(name.folders)}
        found: dict[str, Found] = {}
        claims: dict[Path, dict[str, tuple[int, ...]]] = defaultdict(dict)
        for text, name in names.items():
            files, shared = ([exact[text]], 0) if text in exact else lookup.closest(name)
            if not files or (
                text not in exact and _crosses(name, files[0], shared, lookup, stated)
            ):
                found[text] = SlideboxError(f"there is no image '{text}' below {self.folder}")
            elif len(files) > 1:
                found[text] = SlideboxError(f"the image '{text}' could be {files[0]} or {files[1]}")
            else:
                found[text], own = files[0], _parse(files[0].name)
                fit = text in exact, shared, own.stem == name.stem, own.suffix == name.suffix
                claims[files[0]][text] = fit
        for file, fits in claims.items():
            best, *others = sorted(fits, key=fits.__getitem__, reverse=True)
            for text in others:
                as_written = text in exact and exact[text].name == names[text].spelling
                if not as_written and _contradict(names[best], names[text]):
                    found[text] = SlideboxError(f"there is no image '{text}' below {self.folder}")
                    if fits[text] == fits[best]:
                        doubt = SlideboxError(f"{file} could be '{best}' or '{text}'")
                        found[best] = found[text] = doubt
        return found


def _crosses(name: _Name, file: Path, shared: int, lookup: _Lookup, stated: set[Folders]) -> bool:
    """Whether the file lies in a folder that the name cannot mean."""
    folders = lookup.names[file].folders
    if shared == len(name.folders) and not name.movable:
        return False
    stated_one_is_here = shared < len(name.folders) and name.folders[: shared + 1] in lookup.tails
    another_name_states_it = shared < len(folders) and folders[: shared + 1] in stated
    differs = shared < lookup.depths[file] and not name.movable
    return stated_one_is_here or another_name_states_it or differs


def _contradict(one: _Name, other: _Name) -> bool:
    folders = any(a != b for a, b in zip(one.folders, other.folders, strict=False))
    suffixes = len({one.suffix, other.suffix} - {""}) > 1
    return folders or suffixes or one.stem != other.stem


def _is_foreign(text: str) -> bool:
    """An address, or an absolute path whose folder is not on this machine."""
    absolute = re.match(r"[/\\~]|\w+:[/\\]", text)
    return bool(absolute) and not os.path.isdir(Path(text.replace("\\", "/")).parent)  # noqa: PTH112


def _absolute(path: Path | str) -> str:
    """Links are not followed, since a set may be a tree of links into a flat store."""
    return os.path.abspath(path)  # noqa: PTH100


def _words_below(root: Path, files: Iterable[str]) -> set[str]:
    above = len(_parse(f"{_absolute(root)}/").folders)
    every = {_parse(file).folders for file in files}
    return {word for folders in every for word in folders[: len(folders) - above]}


def pair_sources(sources: Sequence[str], samples: Sequence[Sample], origin: object) -> list[int]:
    """For each sample, the index of the one source that names it. `origin` names their file."""
    paths = [Path(_absolute(sample.name)) for sample in samples]
    if not paths:
        return []
    # The samples' own folder is kept, so that it can contradict a source's.
    root = Path(os.path.commonpath(list({path.parent for path in paths})))
    root = root.parent.parent if root.name.casefold() in IMAGE_FOLDERS else root.parent
    found = ImageIndex(root, dict.fromkeys(paths)).find_all(sources, beside=Path())
    naming: dict[Found, list[int]] = defaultdict(list)
    for index, source in enumerate(sources):
        naming[found[source]].append(index)
    for sample, path in zip(samples, paths, strict=True):
        if not naming[path]:
            raise SlideboxError(f"{origin} has no line for {sample.name}.")
        if len(naming[path]) > 1:
            raise SlideboxError(f"{origin} has several lines for {sample.name}.")
    return [naming[path][0] for path in paths]
