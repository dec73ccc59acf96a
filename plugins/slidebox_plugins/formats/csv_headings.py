"""Finding a table's row of headings, and what each column holds."""

import csv
import io
import itertools
import re
from typing import NamedTuple

TITLE_ROWS = 20
COLUMNS = {
    "image": "filename file imagename imagepath imagefile filepath image img path imageid name "
    "source",
    "label": "classname labelname categoryname class label category cls name classid categoryid "
    "labelid clsid",
    "x1": "xmin x1 left xtl minx x",
    "y1": "ymin y1 top ytl miny y",
    "x2": "xmax x2 right xbr maxx",
    "y2": "ymax y2 bottom ybr maxy",
    "cx": "xcenter xcentre centerx centrex cx xc",
    "cy": "ycenter ycentre centery centrey cy yc",
    "angle": "angle rotation theta",
    "difficult": "difficult",
    "ignore": "ignore ignored",
    "iscrowd": "iscrowd isgroupof",
    "split": "split subset set",
}
"""The headings that each column may have, the most telling first."""
BOX_WORD = re.compile(r"^(boundingbox|bndbox|bbox|box|bb|object|obj|rect|roi)")
IMAGE_WORDS = "image", "img", "im", "frame", "original", "orig", "photo", "picture", "pic"
FOUR_CORNERS = tuple(f"corner{number}{axis}" for number in "1234" for axis in "xy")
LAYOUTS = (
    FOUR_CORNERS,
    ("x1", "y1", "x2", "y2"),
    ("cx", "cy", "width", "height"),
    ("x1", "y1", "width", "height"),
)


class Table(NamedTuple):
    headings: list[str]
    columns: dict[str, int]
    layout: tuple[str, ...]
    rows: list[tuple[int, list[str]]]
    """With their line numbers."""


def plain_heading(heading: str) -> str:
    """Without case, punctuation or a unit in brackets."""
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", heading.casefold())


def parse_table(text: str) -> Table:
    """The delimiter is the one under which some row near the top is a row of headings."""
    for delimiter in ",;\t|":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        try:
            for cells in itertools.islice(reader, TITLE_ROWS):
                columns = _columns(headings := list(map(plain_heading, cells)))
                layout = next((keys for keys in LAYOUTS if {"image", *keys} <= set(columns)), None)
                if layout and "z1" in headings:
                    raise ValueError("its boxes are 3D")
                if layout:
                    rows = [
                        (reader.line_num, [cell.strip() for cell in row] + [""] * len(headings))
                        for row in reader
                        if "".join(row).strip() and list(map(plain_heading, row)) != headings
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
        # `box_x` is `x`, but `box_name` is no image.
        seen = (
            [BOX_WORD.sub("", h) for h in headings]
            if key[0] == "c" or key[-1] in "12" or key == "angle"
            else headings
        )
        places = [seen.index(name) for name in names.split() if name in seen]
        if free := [place for place in places if place not in columns.values()]:
            columns[key] = free[0]
    return columns | _corner_columns(headings) | _size_columns(headings, columns)


def _corner_columns(headings: list[str]) -> dict[str, int]:
    """As `detect` heads a turned box's corners, or from x1, y1 to x4, y4."""
    for names in (FOUR_CORNERS, [axis + number for number in "1234" for axis in "xy"]):
        if set(names) <= set(headings):
            return dict(zip(FOUR_CORNERS, map(headings.index, names), strict=True))
    return {}


def _size_columns(headings: list[str], columns: dict[str, int]) -> dict[str, int]:
    """Which pair of a width and a height is the box's, and which the image's."""
    pairs: list[tuple[str, int, int]] = []
    for place, heading in enumerate(headings):
        if parts := re.fullmatch(r"(.*?)(width|w)(\d?)", heading):
            other = f"{parts[1]}{'h' if parts[2] == 'w' else 'height'}{parts[3]}"
            partners = [at for at, name in enumerate(headings) if name == other]
            if partners:
                pairs.append((heading, place, min(partners, key=lambda at: abs(at - place - 1))))
    of_image = [pair for pair in pairs if pair[0].startswith(IMAGE_WORDS)]
    rest = [pair for pair in pairs if pair not in of_image]
    found = {}
    if rest and "x2" not in columns:
        # A bare `width` is the box's only if no other is, and then the one next to x and y.
        corner = columns.get("cy", columns.get("y1", 0))
        box = min(rest, key=lambda pair: (pair[0] == "width", abs(pair[1] - corner - 1)))
        found = {"width": box[1], "height": box[2]}
        rest.remove(box)
    if image := of_image or [pair for pair in rest if pair[0] == "width"]:
        found |= {"imagew": image[0][1], "imageh": image[0][2]}
    return found
