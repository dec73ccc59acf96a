"""Formats in which one file labels many images."""

import re
from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import ClassVar

from attrs import evolve, frozen

from slidebox import DataFormat, ImageIndex, Mark, Sample, SlideboxError, labelled_image, parameter
from slidebox.data import labelled_frames
from slidebox.images import image_size
from slidebox_plugins.formats.common.entries import Entry, find_entries, require_own
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    images_near,
    label_files,
    required,
    start_of,
)
from slidebox_plugins.formats.common.reading import WRONG_SHAPE, add_once, leaving_out, reason
from slidebox_plugins.formats.common.splits import (
    SplitFolders,
    named_like,
    no_split,
    of_split,
    split_names,
    splits_in,
)
from slidebox_plugins.formats.common.values import scaled


@frozen(kw_only=True)
class OneFile(DataFormat):
    """The path is such a file, or a folder of them. A split is a file's or a folder's name."""

    has_splits = True
    suffixes: ClassVar[tuple[str, ...]]
    signature: ClassVar[str]
    """A pattern that the start of such a file has, and no other format's."""
    ignores_exif: ClassVar[bool] = False
    """Whether the tool shows a photo as it is stored, whatever its EXIF orientation."""
    splits_are_folders: ClassVar[bool] = True
    """Whether a folder that is named like a split holds all of that split's images."""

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

    def files_in(self, folder: Path) -> list[Path]:
        """The label files to read, when the path is a folder."""
        return list(filter(self.holds, label_files(folder, *self.suffixes)))

    def splits(self, path: Path) -> list[str]:
        files = self.files_in(path) if path.is_dir() else [path]
        return splits_in(files, path, stems=True) or split_names(
            entry.split for file in files for entry in self._entries(file, [])
        )

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files = self.files_in(path) if path.is_dir() else [path]
        if split is None or named_like(split, splits_in(files, path, stems=True)):
            files, split = of_split(files, path, split, stems=True), None
        notes = {file: list[str]() for file in files}
        entries = {file: self._entries(file, notes[file]) for file in files}
        stated = {entry.split for own in entries.values() for entry in own} - {""}
        wanted = None
        if split is not None and not stated:
            entries = {file: entries[file] for file in of_split(files, path, split, stems=True)}
        elif split is not None and not (wanted := named_like(split, stated)):
            raise no_split(path, split, stated)
        problems += [note for file in entries for note in notes[file]]
        return self._samples(entries, wanted, problems)

    def _entries(self, file: Path, problems: list[str]) -> list[Entry]:
        try:
            return list(self.entries(file, problems))
        except (ValueError, *WRONG_SHAPE) as error:
            raise SlideboxError(f"Cannot read {file} as {self.name}: {reason(error)}.") from None

    def _samples(
        self, files: Mapping[Path, list[Entry]], splits: set[str] | None, problems: list[str]
    ) -> list[Sample]:
        samples: dict[str, Sample] = {}
        index, split_folders = cache(ImageIndex), cache(SplitFolders)
        homes = {file.parent for file in files}
        for file, entries in files.items():
            images = images_near(file, self.images, index)
            found = find_entries(entries, file, split_folders(images), self.splits_are_folders)
            others = set() if self.images is not None else homes
            named: dict[Path, dict[int | None, Entry]] = defaultdict(dict)
            for entry, result in zip(entries, found, strict=True):
                if splits is None or entry.split in splits:
                    with leaving_out(f"{file}: an image is", problems):
                        image = required(result)
                        require_own(image, entry.name, file, others)
                        # One image may be spelt in two ways.
                        first = named[image].setdefault(entry.frame, entry._replace(marks=[]))
                        first.marks.extend(entry.marks)
            for image, frames in named.items():
                with leaving_out(f"{file}: an image is", problems):
                    for sample in self._labelled(image, frames, file, problems):
                        add_once(samples, sample)
        return list(samples.values())

    def _labelled(
        self, image: Path, frames: Mapping[int | None, Entry], file: Path, problems: list[str]
    ) -> list[Sample]:
        marks = {frame: entry.marks for frame, entry in frames.items() if frame is not None}
        samples = labelled_frames(image, marks, file, problems) if marks else []
        if None in frames:
            boxes, size = _in_pixels(frames[None], image)
            sample = labelled_image(image, boxes, file, problems, size, self.ignores_exif)
            samples.append(
                evolve(sample, group=str(image.parent)) if frames[None].in_video else sample
            )
        return samples


def _in_pixels(entry: Entry, image: Path) -> tuple[list[Mark], tuple[float, float]]:
    if not entry.whole:
        return entry.marks, entry.size
    real = image_size(image)  # the stated size only tells the orientation
    size = entry.size if entry.size == real[::-1] else real
    unit = size[0] / entry.whole, size[1] / entry.whole
    return [scaled(mark, *unit) for mark in entry.marks], size
