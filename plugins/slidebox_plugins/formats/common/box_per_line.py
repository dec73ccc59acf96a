"""Formats with a text file for each image, and a line for each box."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Mark, Sample, parameter
from slidebox_plugins.formats.common.finding import IMAGES_HELP, images_near, label_files
from slidebox_plugins.formats.common.per_image import Labels, read_per_image
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.splits import of_split, splits_in


@frozen(kw_only=True)
class BoxPerLine(DataFormat, ABC):
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)

    @abstractmethod
    def mark(self, line: str) -> Mark | None:
        """The box of a line, or None for a heading. A bad line raises `ValueError`."""

    def splits(self, path: Path) -> list[str]:
        return splits_in(label_files(path, ".txt"), path, stems=False)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        def labels(file: Path) -> Labels:
            marks = []
            for number, line in content_lines(file):
                with leaving_out(f"{file}, line {number}:", problems):
                    if (mark := self.mark(line)) is not None:
                        marks.append(mark)
            return Labels(marks)

        files = of_split(label_files(path, ".txt"), path, split, stems=False)
        images = images_near(path, self.images)
        return read_per_image(files, images, labels, problems, path.is_dir())
