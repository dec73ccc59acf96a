"""The text files of DOTA, the set of aerial photos."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Sample, parameter
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.per_image import Labels, read_per_image
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.splits import of_split, splits_in
from slidebox_plugins.formats.common.values import named, polygon

HEADER = "imagesource:", "gsd:", "acquisition dates"


@frozen(kw_only=True)
class DotaText(DataFormat):
    """DOTA: a text file per image, with lines of four corners, a class and maybe a difficulty."""

    name = "dota"
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any_starts(path, ".txt", r"(^|[\r\n])[ \t]*(-?[\d.]+[ \t,]+){8}[^\W\d]")

    def splits(self, path: Path) -> list[str]:
        return splits_in(label_files(path, ".txt"), path, stems=False)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        def labels(file: Path) -> Labels:
            marks = []
            for number, line in content_lines(file):
                if line.startswith(HEADER):
                    continue
                with leaving_out(f"{file}, line {number}:", problems):
                    values = re.split(r"[\s,]+", line)
                    if len(words := values[8:]) < 1:
                        raise ValueError("it is not four corners and a class")
                    difficulty = words.pop() if len(words) > 1 and words[-1].isdecimal() else "0"
                    shape = polygon(zip(values[:8:2], values[1:8:2], strict=True))
                    marks.append(named(shape, " ".join(words), difficult=int(difficulty) > 0))
            return Labels(marks)

        files = of_split(label_files(path, ".txt"), path, split, stems=False)
        images = images_near(path, self.images)
        return read_per_image(files, images, labels, problems, path.is_dir())
