"""A table with a row per box, as scripts and spreadsheets save it."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal

from attrs import frozen

from slidebox import Mark, parameter, read_text
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import leaving_out
from slidebox_plugins.formats.common.values import (
    corners,
    flags,
    from_size,
    named,
    number,
    polygon,
    rotated,
)
from slidebox_plugins.formats.csv_headings import FOUR_CORNERS, Table, parse_table, plain_heading
from slidebox_plugins.formats.one_file import OneFile

NOTES = re.compile("note|comment|remark")
FRAME = re.compile(r"(.+\.\w+)#(\d{1,9})")
DECIMAL_COMMA = re.compile(r"-?([\d.]+,(\d\d?|\d{4,})|(0|\d{4,}),\d+)")


@frozen(kw_only=True)
class CsvTable(OneFile):
    """CSV with a row per box. A row with an image and no box makes that image background."""

    name = "csv"
    gives_way = True
    splits_are_folders = False
    suffixes = (".csv", ".tsv")
    signature = r"(?i)\.(jpe?g|png|bmp|tiff?|webp)\W*[,;\t]|[,;\t]\W*(x[ _]?min|x1)\b"

    label: str | None = parameter(None, "The heading of the classes' column, if it is unusual.")
    angle: Literal["clockwise", "anticlockwise"] | None = parameter(
        None, "Which way a column of angles turns each box about its middle, on the screen."
    )
    radians: bool = parameter(False, "Whether those angles are radians, and not degrees.")

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        table = parse_table(read_text(file))
        label, places = self._label_column(table), [table.columns[key] for key in table.layout]
        texts = [row[place] for _, row in table.rows for place in places if row[place]]
        turn = self._clockwise_degrees(table, file, problems)
        numbers = texts + _angles(table) if turn else texts
        commas = any(DECIMAL_COMMA.fullmatch(text.rstrip("% ")) for text in numbers)
        percent = bool(texts) and all(text.endswith("%") for text in texts)
        entries: dict[tuple[str, str], Entry] = {}
        for line, row in table.rows:
            with leaving_out(f"{file}, line {line}:", problems):
                if any(row[len(table.headings) :]):
                    raise ValueError("it has more cells than headings; quote a cell with a comma")
                cell = {key: row[place] for key, place in table.columns.items()}
                if not (name := _unescaped(cell["image"])):
                    raise ValueError("it names no image")
                marks = []
                if any(cells := [row[place] for place in places]):
                    values = [_number(c.rstrip("% ") if percent else c, commas) for c in cells]
                    shape = _shape(values, table.layout)
                    if turn:
                        shape = rotated(shape.box, turn * _number(cell["angle"] or "0", commas))
                    kind = "" if label is None else _unescaped(row[label])
                    marks.append(named(shape, kind, *flags(cell.get)))
                if (key := (name, cell.get("split", ""))) not in entries:
                    size = [_size(cell.get(side, ""), commas) for side in ("imagew", "imageh")]
                    # Beside corners, a width and height may as well be the box's own.
                    own = [(m.box[2] - m.box[0], m.box[3] - m.box[1]) for m in marks]
                    if any(abs(size[0] - w) <= 1 and abs(size[1] - h) <= 1 for w, h in own):
                        size = [0, 0]
                    entries[key] = Entry(name, [], (size[0], size[1]), split=key[1])
                entries[key].marks.extend(marks)
        # An image is in a split whole, even if only one of its rows says so.
        splits = {name: split for name, split in entries if split}
        # No table of boxes in pixels stays within the first two.
        fractions = all(max(mark.box) < 2 for entry in entries.values() for mark in entry.marks)
        whole = 100 if percent else 1 if fractions else None
        if turn and whole:
            raise ValueError("a box with an angle must be in pixels, or be given by four corners")
        detected = table.headings[table.columns["image"]] == "source"
        return [
            _located(entry, file, detected)._replace(
                whole=whole, split=entry.split or splits.get(entry.name, "")
            )
            for entry in entries.values()
        ]

    def _clockwise_degrees(self, table: Table, file: Path, problems: list[str]) -> float:
        """What one unit in the column of angles stands for, or 0 if the column is not used."""
        if not any(re.search("[1-9]", text) for text in _angles(table)):
            return 0
        if not self.angle:  # tools disagree on the direction and on the unit
            problems.append(
                f"{file}: the boxes are read upright, since the table does not say which way its "
                "angles turn. Give four corners, or in a spec the format's parameter `angle`."
            )
            return 0
        return (1 if self.angle == "clockwise" else -1) * (math.degrees(1) if self.radians else 1)

    def _label_column(self, table: Table) -> int | None:
        if self.label is not None:
            if plain_heading(self.label) not in table.headings:
                raise ValueError(f"it has no column '{self.label}'")
            return table.headings.index(plain_heading(self.label))
        if "label" in table.columns:
            return table.columns["label"]
        rows = [row for _, row in table.rows if _has_box(table, row)]
        # A few classes may be blank or numbers. A column of notes is mostly blank.
        counts = {
            place: sum(_is_word(row[place]) for row in rows)
            for place in range(len(table.headings))
            if rows and place not in table.columns.values()
        }
        worded = [place for place, count in counts.items() if count == len(rows)] or [
            place
            for place, count in counts.items()
            if 2 * count >= len(rows) and not NOTES.search(table.headings[place])
        ]
        if len(worded) > 1:
            choices = " or ".join(f"'{table.headings[place]}'" for place in worded)
            raise ValueError(f"the classes could be in the column {choices}; call theirs 'label'")
        return worded[0] if worded else None


def _shape(values: Sequence[float], layout: Sequence[str]) -> Mark:
    if layout == FOUR_CORNERS:
        return polygon(zip(values[::2], values[1::2], strict=True))
    return Mark(corners(values) if "x2" in layout else from_size(values, "cx" in layout))


def _angles(table: Table) -> list[str]:
    """Empty where corners already say how a box is turned."""
    if "angle" not in table.columns or table.layout == FOUR_CORNERS:
        return []
    return [row[table.columns["angle"]] for _, row in table.rows]


def _located(entry: Entry, file: Path, detected: bool) -> Entry:
    """`detect` names a frame `video#number`, and any source as from where it was run."""
    if frame := FRAME.fullmatch(entry.name):
        entry = entry._replace(name=frame[1], frame=int(frame[2]))
    if detected and not os.path.isfile(file.parent / entry.name) and os.path.isfile(entry.name):  # noqa: PTH113  (never raises)
        return entry._replace(name=str(Path(entry.name).absolute()))
    return entry


def _unescaped(text: str) -> str:
    """Without the apostrophe that keeps a spreadsheet from running it as a formula."""
    return re.sub(r"^'(?= *[=+\-@\t\r])", "", text)


def _is_word(text: str) -> bool:
    return bool(re.search(r"[^\W\d]", text)) and not re.fullmatch(r"[-\d.,]+[eE][-+]?\d+", text)


def _size(text: str, decimal_commas: bool) -> float:
    """0 if it is not stated."""
    try:
        return _number(text, decimal_commas)
    except ValueError:
        return 0


def _has_box(table: Table, row: Sequence[str]) -> bool:
    return bool(
        re.search(r"^\W*\d", row[table.columns[table.layout[0]]]) and row[table.columns["image"]]
    )


def _number(text: str, decimal_commas: bool) -> float:
    """A comma is a decimal one only if some cell of the table proves it."""
    text = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text)
    point, groups = ",." if decimal_commas else ".,"
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{groups}]\d{{3}}", text):
        raise ValueError(f"'{text}' could be thousands or decimals; save it with no grouping")
    return number(text.replace(groups, "").replace(point, ".") if point in text else text)
