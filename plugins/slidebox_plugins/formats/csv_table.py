"""A table with a row per box, as scripts and spreadsheets save it."""

import csv
import io
import itertools
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from slidebox import Mark, parameter, read_text
from slidebox_plugins.formats.common.reading import leaving_out
from slidebox_plugins.formats.common.values import corners, flag, from_size, number
from slidebox_plugins.formats.one_file import Entry, OneFile

TITLE_ROWS = 20
COLUMNS = {
    "image": "filename file imagename imagepath imagefile filepath image img path imageid name",
    "label": "classname labelname categoryname class label category name classid categoryid",
    "x1": "xmin x1 left xtl minx bboxx x",
    "y1": "ymin y1 top ytl miny bboxy y",
    "x2": "xmax x2 right xbr maxx",
    "y2": "ymax y2 bottom ybr maxy",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "width": "bboxwidth boxwidth bboxw w width",
    "height": "bboxheight boxheight bboxh h height",
    "ignored": "difficult ignore ignored iscrowd isgroupof",
    "split": "split subset set",
}
"""The headings that each column may have, the most telling first."""
LAYOUTS = ("x1", "y1", "x2", "y2"), ("cx", "cy", "width", "height"), ("x1", "y1", "width", "height")
DECIMAL_COMMA = re.compile(r"-?([\d.]+,(\d\d?|\d{4,})|(0|\d{4,}),\d+)")


class Table(NamedTuple):
    headings: list[str]
    columns: dict[str, int]
    layout: tuple[str, ...]
    rows: list[tuple[int, list[str]]]
    """With their line numbers."""


@frozen(kw_only=True)
class CsvTable(OneFile):
    """CSV with a row per box. A row with an image and no box makes that image background."""

    name = "csv"
    gives_way = True
    suffixes = (".csv", ".tsv")
    signature = r"(?i)\.(jpe?g|png|bmp|tiff?|webp)\W*[,;\t]|[,;\t]\W*(x[ _]?min|x1)\b"

    label: str | None = parameter(None, "The heading of the classes' column, if it is unusual.")

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        table = _table(read_text(file))
        label, places = self._label_column(table), [table.columns[key] for key in table.layout]
        texts = [row[place] for _, row in table.rows for place in places if row[place]]
        commas = any(DECIMAL_COMMA.fullmatch(text.rstrip("% ")) for text in texts)
        percent = bool(texts) and all(text.endswith("%") for text in texts)
        marks: dict[str, list[Mark]] = {}
        for line, row in table.rows:
            with leaving_out(f"{file}, line {line}:", problems):
                if any(row[len(table.headings) :]):
                    raise ValueError("it has more cells than headings; quote a cell with a comma")
                if not (name := row[table.columns["image"]]):
                    raise ValueError("it names no image")
                if not any(cells := [row[place] for place in places]):
                    marks.setdefault(name, [])
                    continue
                values = [_number(cell.rstrip("% ") if percent else cell, commas) for cell in cells]
                box = (
                    corners(values)
                    if "x2" in table.layout
                    else from_size(values, "cx" in table.layout)
                )
                ignored = "ignored" in table.columns and flag(row[table.columns["ignored"]])
                mark = Mark(box, "" if label is None else row[label], ignored)
                marks.setdefault(name, []).append(mark)
        # No table of boxes in pixels stays within the first two.
        fractions = all(max(mark.box) < 2 for own in marks.values() for mark in own)
        whole = 100 if percent else 1 if fractions else None
        split = table.columns.get("split")
        splits = {
            row[table.columns["image"]]: row[split]
            for _, row in table.rows
            if split is not None and row[split]
        }
        return [Entry((n,), own, whole=whole, split=splits.get(n)) for n, own in marks.items()]

    def _label_column(self, table: Table) -> int | None:
        if self.label is not None:
            if _plain(self.label) not in table.headings:
                raise ValueError(f"it has no column '{self.label}'")
            return table.headings.index(_plain(self.label))
        if "label" in table.columns:
            return table.columns["label"]
        worded = [
            place
            for place in range(len(table.headings))
            if place not in table.columns.values()
            and all(
                re.search(r"[^\W\d]", row[place]) for _, row in table.rows if _has_box(table, row)
            )
        ]
        if len(worded) > 1:
            choices = " or ".join(f"'{table.headings[place]}'" for place in worded)
            raise ValueError(f"the classes could be in the column {choices}; call theirs 'label'")
        return worded[0] if worded else None


def _has_box(table: Table, row: Sequence[str]) -> bool:
    return bool(
        re.search(r"^\W*\d", row[table.columns[table.layout[0]]]) and row[table.columns["image"]]
    )


def _plain(heading: str) -> str:
    """Without case, punctuation or a unit in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.casefold())


def _table(text: str) -> Table:
    """The delimiter is the one under which some row near the top is a row of headings."""
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            for cells in itertools.islice(reader, TITLE_ROWS):
                columns = _columns(headings := list(map(_plain, cells)))
                layout = next((keys for keys in LAYOUTS if {"image", *keys} <= set(columns)), None)
                if layout:
                    rows = [
                        (reader.line_num, [cell.strip() for cell in row] + [""] * len(headings))
                        for row in reader
                        if "".join(row).strip() and list(map(_plain, row)) != headings
                    ]
                    return Table(headings, columns, layout, rows)
        except csv.Error as error:
            raise ValueError(f"line {reader.line_num}: {error}") from None
    raise ValueError(
        "no row has the headings that tell its columns apart. Start it with such a row as "
        "filename,label,xmin,ymin,xmax,ymax or filename,label,x,y,width,height"
    )


def _columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for key, names in COLUMNS.items():
        places = [headings.index(name) for name in names.split() if name in headings]
        if free := [place for place in places if place not in columns.values()]:
            columns[key] = free[0]
    return columns


def _number(text: str, decimal_commas: bool) -> float:
    """A comma is a decimal one only if some cell of the table proves it."""
    text = re.sub(r"(?<=\d)[\s'](?=\d{3}\b)", "", text)
    point, groups = ",." if decimal_commas else ".,"
    if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{groups}]\d{{3}}", text):
        raise ValueError(f"'{text}' could be thousands or decimals; save it with no grouping")
    return number(text.replace(groups, "").replace(point, ".") if point in text else text)
