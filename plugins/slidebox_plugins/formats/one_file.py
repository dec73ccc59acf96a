"""Formats in which one file labels many images."""

import re
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple

from attrs import frozen

from slidebox import (
    DataFormat,
    Mark,
    Sample,
    SlideboxError,
    image_size,
    labelled_image,
    parameter,
)
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    find_image,
    images_near,
    label_files,
    start_of,
)
from slidebox_plugins.formats.common.reading import WRONG_SHAPE, add_once, leaving_out, reason
from slidebox_plugins.formats.common.splits import (
    no_split,
    of_split,
    split_key,
    split_names,
    splits_in,
)
from slidebox_plugins.formats.common.values import scaled


class Entry(NamedTuple):
    """One image, as the file has it."""

    names: tuple[str, ...]
    """What it may be called, the likeliest first."""
    marks: list[Mark]
    size: tuple[float, float] = (0, 0)
    whole: float | None = None
    """For corners that are shares of the image's size: 1 for fractions, 100 for per cent."""
    split: str | None = None
    """If the file itself says which one the image is in."""


@frozen(kw_only=True)
class OneFile(DataFormat):
    """The path is such a file, or a folder of them. A split is a file's or a folder's name."""

    has_splits = True
    suffixes: ClassVar[tuple[str, ...]]
    signature: ClassVar[str]
    """A pattern that the start of such a file has, and no other format's."""

    images: str | None = parameter(None, IMAGES_HELP)

    @abstractmethod
    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        """Raise `ValueError` if the file as a whole cannot be read."""

    @classmethod
    def holds(cls, file: Path) -> bool:
        return bool(re.search(cls.signature, start_of(file)))

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any(map(cls.holds, label_files(path, *cls.suffixes)[:50]))

    def splits(self, path: Path) -> list[str]:
        files = self._files(path)
        stated = (
            [entry.split or "" for entry in self._entries(files[0], [])] if len(files) == 1 else []
        )
        return split_names(stated) or splits_in(files, path, stems=True)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files = self._files(path)
        if split is not None and len(files) == 1:
            entries = self._entries(files[0], notes := list[str]())
            if splits := {entry.split for entry in entries if entry.split}:
                if split_key(split) not in map(split_key, splits):
                    raise no_split(path, split, splits)
                problems += notes
                chosen = [e for e in entries if split_key(e.split or "") == split_key(split)]
                return self._samples({files[0]: chosen}, problems)
        files = of_split(files, path, split, stems=True)
        return self._samples({file: self._entries(file, problems) for file in files}, problems)

    def _files(self, path: Path) -> list[Path]:
        return (
            list(filter(self.holds, label_files(path, *self.suffixes))) if path.is_dir() else [path]
        )

    def _entries(self, file: Path, problems: list[str]) -> list[Entry]:
        try:
            return list(self.entries(file, problems))
        except (ValueError, *WRONG_SHAPE) as error:
            raise SlideboxError(f"Cannot read {file} as {self.name}: {reason(error)}.") from None

    def _samples(self, files: Mapping[Path, list[Entry]], problems: list[str]) -> list[Sample]:
        samples: dict[str, Sample] = {}
        for file, entries in files.items():
            images, named = images_near(file, self.images), dict[Path, Entry]()
            for entry in entries:
                with leaving_out(f"{file}: an image is", problems):
                    image = find_image(images, file, *entry.names)
                    # One image may be spelt in two ways.
                    earlier = named[image].marks if image in named else []
                    named[image] = entry._replace(marks=earlier + entry.marks)
            for image, entry in named.items():
                with leaving_out(f"{file}: an image is", problems):
                    marks, size = _in_pixels(entry, image)
                    add_once(samples, labelled_image(image, marks, file, problems, size))
        return list(samples.values())


def _in_pixels(entry: Entry, image: Path) -> tuple[list[Mark], tuple[float, float]]:
    if not entry.whole:
        return entry.marks, entry.size
    real = image_size(image)  # the stated size only tells the orientation
    size = entry.size if entry.size == real[::-1] else real
    unit = size[0] / entry.whole, size[1] / entry.whole
    return [mark._replace(box=scaled(mark.box, *unit)) for mark in entry.marks], size
