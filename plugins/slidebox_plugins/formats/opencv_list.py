"""The list of positives that `opencv_annotation` writes and `opencv_createsamples` reads."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.finding import label_files
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.values import from_size
from slidebox_plugins.formats.one_file import OneFile

LINE = re.compile(r'"?(.+?\.[a-zA-Z]\w*)"?\s+(\d{1,9})((?:\s+-?[\d.]+)*)')
BACKGROUND_LISTS = "bg", "neg", "negative", "negatives"


@frozen(kw_only=True)
class OpencvList(OneFile):
    """OpenCV's pos.txt: lines of `image count x y width height...`, and bg.txt in its folder."""

    name = "opencv"
    gives_way = True
    suffixes = (".txt", ".dat", ".info", ".lst")
    signature = r"\.[a-zA-Z]\w*\"?[ \t]+[1-9]\d*(([ \t]+-?\d+){4})+[ \t]*([\r\n]|$)"

    def files_in(self, folder: Path) -> list[Path]:
        every = label_files(folder, *self.suffixes)
        return [file for file in every if self.holds(file) or _is_background(file)]

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        entries = []
        for number, line in content_lines(file):
            with leaving_out(f"{file}, line {number}:", problems):
                if parts := LINE.fullmatch(line):
                    count, values = int(parts[2]), parts[3].split()
                    if len(values) != 4 * count:
                        raise ValueError(f"it counts {count} boxes but has {len(values)} numbers")
                    boxes = (from_size(values[at : at + 4]) for at in range(0, len(values), 4))
                    entries.append(Entry(parts[1], list(map(Mark, boxes))))
                elif _is_background(file):
                    entries.append(Entry(line.strip('"'), []))
                else:
                    raise ValueError("it is not an image, a count and four numbers for each box")
        return entries


def _is_background(file: Path) -> bool:
    return file.stem.lower() in BACKGROUND_LISTS
