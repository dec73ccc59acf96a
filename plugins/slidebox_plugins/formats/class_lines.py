"""A text file per image, with a line per box."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Mark, Sample, parameter
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.per_image import Labels, read_per_image
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.splits import of_split, splits_in
from slidebox_plugins.formats.common.values import corners


@frozen(kw_only=True)
class ClassLines(DataFormat):
    """A text file per image, with lines of `class x1 y1 x2 y2` in pixels, and maybe `difficult`."""

    name = "class-lines"
    has_splits = True
    gives_way = True

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        line = r"^[a-zA-Z][\w -]{0,60}?([ \t]+-?[\d.]+){4}( difficult)?[ \t]*([\r\n]|$)"
        return any_starts(path, ".txt", line)

    def splits(self, path: Path) -> list[str]:
        return splits_in(label_files(path, ".txt"), path, stems=False)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        def labels(file: Path) -> Labels:
            marks = []
            for number, line in content_lines(file):
                with leaving_out(f"{file}, line {number}:", problems):
                    label, *box = line.removesuffix(" difficult").rsplit(maxsplit=4)
                    if len(box) < 4:
                        raise ValueError("it is not a class and four numbers")
                    marks.append(Mark(corners(box), label, difficult=line.endswith(" difficult")))
            return Labels(marks)

        files = of_split(label_files(path, ".txt"), path, split, stems=False)
        return read_per_image(
            files, images_near(path, self.images), labels, problems, path.is_dir()
        )
