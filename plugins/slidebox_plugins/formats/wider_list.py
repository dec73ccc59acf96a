"""The list of WIDER FACE."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.values import flag, from_size
from slidebox_plugins.formats.one_file import OneFile

IMAGE = re.compile(r".*\.[a-zA-Z]\w*")
INVALID = 7
"""The column after the box, blur, expression and illumination."""


@frozen(kw_only=True)
class WiderList(OneFile):
    """WIDER FACE: an image's name, its count of faces, and a line of `x y w h ...` for each."""

    name = "wider"
    gives_way = True
    suffixes = (".txt",)
    signature = r"\.[a-zA-Z]\w*[ \t]*[\r\n]\s*\d+[ \t]*[\r\n]\s*-?\d+([ \t]+-?\d+){3}(\s|$)"

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        # Images are told by their names and not by the counts, so one wrong count shifts nothing.
        blocks: list[tuple[str, list[tuple[int, list[str]]]]] = []
        for number, line in content_lines(file):
            if IMAGE.fullmatch(line):
                blocks.append((line, []))
            elif blocks:
                blocks[-1][1].append((number, line.split()))
            else:
                problems.append(f"{file}, line {number}: left out, since no image comes before it.")
        for name, lines in blocks:
            if not lines or len(lines[0][1]) != 1:
                problems.append(f"{file}: {name} is left out, since no count follows it.")
                continue
            (_, (count,)), *rows = lines
            if count == "0":  # which a row of zeros follows
                rows = [(number, row) for number, row in rows if set(row) != {"0"}]
            if count != str(len(rows)):
                problems.append(f"{file}: {name} counts {count} faces but has {len(rows)}.")
            marks = []
            for number, row in rows:
                with leaving_out(f"{file}, line {number}:", problems):
                    invalid = len(row) > INVALID and flag(row[INVALID])
                    marks.append(Mark(from_size(row[:4]), "face", difficult=invalid))
            yield Entry(name, marks)
