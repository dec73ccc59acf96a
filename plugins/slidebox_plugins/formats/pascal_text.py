"""The text of "PASCAL Annotation Version 1.00", in which the INRIA people are published."""

import re
from collections.abc import Iterable
from functools import partial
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
from slidebox_plugins.formats.common.values import corners

PAIR = r"\(\s*(-?[\d.]+)\s*,\s*(-?[\d.]+)\s*\)"
BOX = re.compile(rf'Bounding box for object \d+ "(?:PAS)?([^"]*)".*:\s*{PAIR}\s*-\s*{PAIR}')
ORIGIN = re.compile(r"Top left pixel co-ordinates\s*:\s*\(\s*(\d)")
NAME = re.compile(r'Image filename\s*:\s*"([^"]*)"')
SIZE = re.compile(r"Image size.*:\s*(\d+)\s*x\s*(\d+)")


@frozen(kw_only=True)
class PascalText(DataFormat):
    """PASCAL Annotation 1.00: a text file per image, which states its own first pixel."""

    name = "pascal-text"

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any_starts(path, ".txt", "PASCAL Annotation Version 1.00")

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files, images = label_files(path, ".txt"), images_near(path, self.images)
        return read_per_image(files, images, partial(_labels, problems), problems, path.is_dir())


def _labels(problems: list[str], file: Path) -> Labels:
    text = file.read_text("latin-1")  # as the INRIA files are
    if not text.strip(" \n\xef\xbb\xbf"):
        return Labels([])
    name, size, stated_origin = NAME.search(text), SIZE.search(text), ORIGIN.search(text)
    if not name or not size:
        raise ValueError("it states no image name and size")
    origin = int(stated_origin[1]) if stated_origin else 1
    marks = [Mark(corners(box, origin), label) for label, *box in BOX.findall(text)]
    if len(marks) != text.count("Bounding box for object"):
        problems.append(f"{file}: a box that cannot be read is left out.")
    return Labels(marks, (int(size[1]), int(size[2])), name[1])
