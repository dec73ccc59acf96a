"""The gt.txt of the MOT Challenge, which CVAT exports too."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import frozen

from slidebox import Mark, read_text
from slidebox.images import list_images
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.finding import above, label_files
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.values import from_size, number
from slidebox_plugins.formats.one_file import OneFile

PEDESTRIAN = "pedestrian"
DISTRACTORS = {2, 7, 8, 12}
"""People on vehicles, still or reflected, and lookalikes. The benchmark excuses their detection."""
CROWD = 13
OTHER_CLASSES = {3: "car", 4: "bicycle", 5: "motorbike", 6: "non-motorised vehicle"}
OTHER_CLASSES |= dict.fromkeys((9, 10, 11), "occluder")


@frozen(kw_only=True)
class MotText(OneFile):
    """MOT's gt.txt: rows of `frame, id, x, y, width, height, counts, class`, beside `img1`."""

    name = "mot"
    gives_way = True
    suffixes = (".txt",)
    signature = r'(^|[\r\n])[ "]*\d[\d.eE+]*("? *[,;\t][ "]*-?\d[\d.eE+-]*){5}'

    @classmethod
    def holds(cls, file: Path) -> bool:
        # Other sets have rows of numbers too, with other meanings.
        return "gt" in (file.stem.lower(), file.parent.name) and super().holds(file)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any(map(cls.holds, label_files(path, ".txt")))

    def files_in(self, folder: Path) -> list[Path]:
        files = super().files_in(folder)
        return [file for file in files if file.stem.lower() == "gt"] or files

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        listed = file.with_name("labels.txt")
        names = read_text(listed).strip().splitlines() if listed.is_file() else []
        marks: dict[int, list[Mark]] = defaultdict(list)
        for line, text in content_lines(file):
            with leaving_out(f"{file}, line {line}:", problems):
                if not (row := _numbers(text)):
                    continue
                if len(row) < 6:
                    raise ValueError("it is not a frame, an id and four numbers")
                marks[int(row[0])] += _marks(row, names)
        folder, frames = self._frames(file)
        # Frames count from 1, also where their files count from 0.
        shift = int(0 in frames and 0 not in marks)
        for frame in sorted(marks.keys() - {index + shift for index in frames}):
            problems.append(f"{file}: frame {frame} is left out, since {folder} has no such image.")
        return [
            Entry(str(image.absolute()), marks[at + shift], in_video=True)
            for at, image in frames.items()
        ]

    def _frames(self, file: Path) -> tuple[Path, dict[int, Path]]:
        sequence = above(file.parent) if file.absolute().parent.name == "gt" else file.parent
        info = sequence / "seqinfo.ini"
        stated = re.search(r"(?im)^imDir\s*=\s*(.*\S)", read_text(info)) if info.is_file() else None
        folder = sequence / (stated[1] if stated else "img1")
        if self.images is not None:
            folder = file.parent / self.images
        elif not folder.is_dir():
            folder = sequence
        frames: dict[int, Path] = {}
        for image in list_images(folder):
            digits = re.findall(r"\d+", image.stem)
            if digits and (first := frames.setdefault(int(digits[-1]), image)) != image:
                raise ValueError(f"frame {int(digits[-1])} could be {first} or {image}")
        return folder, frames


def _numbers(line: str) -> list[float]:
    """A spreadsheet that parts cells by semicolons or tabs may write decimal commas."""
    delimiter = next((mark for mark in ";\t" if mark in line), ",")
    cells = line.replace('"', "").rstrip(f"{delimiter} ")
    return [number(cell.replace(",", ".")) for cell in cells.split(delimiter)] if cells else []


def _marks(row: Sequence[float], names: Sequence[str]) -> list[Mark]:
    """With `names`, the file is CVAT's, whose pixels count from 0 and not from 1."""
    x, y, width, height = row[2:6]
    counts = len(row) < 7 or row[6] != 0
    # In ten columns, the last three are a place in the world.
    kind = int(row[7]) if len(row) in (8, 9) else -1
    if names:
        if kind > len(names):
            raise ValueError(f"the class {kind} has no name")
        label = names[kind - 1].strip() if kind > 0 else ""
        return [Mark(from_size(row[2:6]), label, difficult=not counts)]
    box = from_size([x - 1, y - 1, width, height])
    if kind == CROWD:
        return [Mark(box, PEDESTRIAN, ignored=True)]
    if kind <= 1 or kind in DISTRACTORS:
        return [Mark(box, PEDESTRIAN, difficult=not counts or kind in DISTRACTORS)]
    return [Mark(box, OTHER_CLASSES.get(kind, str(kind)))] if counts else []
