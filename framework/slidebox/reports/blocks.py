"""What a section of a report is made of. `templates/page.html` has a macro for each."""

import io
from collections.abc import Sequence
from typing import NamedTuple

from PIL import Image


class Text(NamedTuple):
    text: str
    warning: bool = False


class Code(NamedTuple):
    summary: str
    text: str


class Cards(NamedTuple):
    """Figures in large type, by name. The first is the one that matters most."""

    figures: Sequence[tuple[str, str]]


class Cell(NamedTuple):
    text: str
    aside: str = ""
    links: Sequence[tuple[str, str]] = ()
    number: bool = True


class Table(NamedTuple):
    head: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    marked: int | None = None
    """The index of the row that stands out."""


class Plot(NamedTuple):
    """A picture that is also saved, as plots/`file`. No text of the user's goes in that name."""

    file: str
    content: bytes
    title: str
    caption: str = ""
    wide: bool = False


class Strip(NamedTuple):
    """Small pictures side by side, at one height."""

    plots: Sequence[Plot]


class Thumbnail(NamedTuple):
    jpeg: bytes
    caption: str
    source: str


class Gallery(NamedTuple):
    title: str
    caption: str
    total: int
    thumbnails: Sequence[Thumbnail]


type Block = Text | Code | Cards | Table | Plot | Strip | Gallery


def encoded(image: Image.Image, kind: str) -> bytes:
    """The image as a file of this kind, such as "PNG"."""
    image.save(file := io.BytesIO(), kind, quality=85)
    return file.getvalue()
