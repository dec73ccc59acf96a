"""A text file per image, with a line per box."""

from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.box_per_line import BoxPerLine
from slidebox_plugins.formats.common.finding import any_starts
from slidebox_plugins.formats.common.values import corners


@frozen(kw_only=True)
class ClassLines(BoxPerLine):
    """A text file per image, with lines of `class x1 y1 x2 y2` in pixels, and maybe `difficult`."""

    name = "class-lines"
    gives_way = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        line = r"^[a-zA-Z][\w -]{0,60}?([ \t]+-?[\d.]+){4}( difficult)?[ \t]*([\r\n]|$)"
        return any_starts(path, ".txt", line)

    def mark(self, line: str) -> Mark:
        label, *box = line.removesuffix(" difficult").rsplit(maxsplit=4)
        if len(box) < 4:
            raise ValueError("it is not a class and four numbers")
        return Mark(corners(box), label, difficult=line.endswith(" difficult"))
