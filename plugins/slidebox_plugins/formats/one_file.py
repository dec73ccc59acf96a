"""Formats in which one file labels many images."""

import re
from abc import abstractmethod
from collections.abc import Iterable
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
from slidebox_plugins.formats.common import (
    IMAGES_HELP,
    WRONG_SHAPE,
    add_once,
    find_image,
    images_near,
    label_files,
    leaving_out,
    of_split,
    reason,
    scaled,
    start_of,
)


class Entry(NamedTuple):
    """One image, as the file has it."""

    names: tuple[str, ...]
    """What it may be called, the likeliest first."""
    marks: list[Mark]
    size: tuple[float, float] = (0, 0)
    whole: float | None = None
    """For corners that are shares of the image's size: 1 for fractions, 100 for per cent."""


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

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files = (
            list(filter(self.holds, label_files(path, *self.suffixes))) if path.is_dir() else [path]
        )
        samples: dict[str, Sample] = {}
        for file in of_split(files, path, split, stems=True):
            try:
                entries = list(self.entries(file, problems))
            except (ValueError, *WRONG_SHAPE) as error:
                raise SlideboxError(
                    f"Cannot read {file} as {self.name}: {reason(error)}."
                ) from None
            images = images_near(file, self.images)
            for names, marks, size, whole in entries:
                with leaving_out(f"{file}: an image is", problems):
                    image = find_image(images, file, *names)
                    if whole:
                        real = image_size(image)  # the stated size only tells the orientation
                        size = size if size == real[::-1] else real
                        unit = size[0] / whole, size[1] / whole
                        marks = [mark._replace(box=scaled(mark.box, *unit)) for mark in marks]
                    add_once(samples, labelled_image(image, marks, file, problems, size))
        return list(samples.values())
