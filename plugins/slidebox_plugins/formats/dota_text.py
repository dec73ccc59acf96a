"""The text files of DOTA, the set of aerial photos."""

import re
from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.box_per_line import BoxPerLine
from slidebox_plugins.formats.common.finding import any_starts
from slidebox_plugins.formats.common.values import named, polygon

HEADER = "imagesource:", "gsd:", "acquisition dates"


@frozen(kw_only=True)
class DotaText(BoxPerLine):
    """DOTA: a text file per image, with lines of four corners, a class and maybe a difficulty."""

    name = "dota"

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any_starts(path, ".txt", r"(^|[\r\n])[ \t]*(-?[\d.]+[ \t,]+){8}[^\W\d]")

    def mark(self, line: str) -> Mark | None:
        if line.startswith(HEADER):
            return None
        values = re.split(r"[\s,]+", line)
        if len(words := values[8:]) < 1:
            raise ValueError("it is not four corners and a class")
        difficulty = words.pop() if len(words) > 1 and words[-1].isdecimal() else "0"
        shape = polygon(zip(values[:8:2], values[1:8:2], strict=True))
        return named(shape, " ".join(words), difficult=int(difficulty) > 0)
