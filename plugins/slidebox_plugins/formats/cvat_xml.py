"""CVAT's own XML, for images and for video."""

from collections.abc import Iterable
from pathlib import Path
from xml.etree.ElementTree import Element

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import leaving_out, read_xml
from slidebox_plugins.formats.common.values import (
    corners,
    flag,
    flags,
    from_size,
    named,
    number,
    polygon,
    rotated,
)
from slidebox_plugins.formats.one_file import OneFile


@frozen(kw_only=True)
class CvatXml(OneFile):
    """CVAT XML 1.1. A polygon, an ellipse or a mask counts as the box around it."""

    name = "cvat"
    suffixes = (".xml",)
    signature = r"<annotations[\s>]"

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        root = read_xml(file)
        for image in root.iterfind("image"):
            name = image.get("name", "").strip()
            shapes = [(shape, shape.get("label", "")) for shape in image if shape.tag != "tag"]
            size = number(image.get("width") or 0), number(image.get("height") or 0)
            yield Entry(
                name,
                _marks(shapes, f"{file}, {name}", problems),
                size,
                split=image.get("subset", ""),
            )

        frames: dict[tuple[str, int], list[tuple[Element, str]]] = {}
        for track in root.iterfind("track"):
            for shape in track.iterfind("*[@frame]"):
                if not flag(shape.get("outside")):
                    frame = int(number(shape.get("frame")))
                    frames.setdefault((track.get("subset", ""), frame), []).append(
                        (shape, track.get("label", ""))
                    )
        for (subset, frame), shapes in sorted(frames.items()):
            name = f"frame_{frame:06d}"
            yield Entry(
                name, _marks(shapes, f"{file}, {name}", problems), split=subset, in_video=True
            )


def _marks(shapes: Iterable[tuple[Element, str]], where: str, problems: list[str]) -> list[Mark]:
    marks = []
    for shape, label in shapes:
        with leaving_out(f"{where}: a <{shape.tag}> is", problems):
            given = shape.attrib
            if shape.tag == "box":
                mark = Mark(corners(given[key] for key in ("xtl", "ytl", "xbr", "ybr")))
            elif shape.tag == "polygon":
                mark = polygon(point.split(",") for point in given["points"].split(";"))
            elif shape.tag == "ellipse":
                sides = [2 * number(given[key]) for key in ("rx", "ry")]
                mark = Mark(from_size([given["cx"], given["cy"], *sides], centred=True))
            elif shape.tag == "mask":
                mark = Mark(from_size([given[key] for key in ("left", "top", "width", "height")]))
            else:
                raise ValueError("it outlines no object")
            stated = {
                item.get("name", "").lower(): item.text for item in shape.iterfind("attribute")
            }
            mark = mark if mark.outline else rotated(mark.box, given.get("rotation"))
            marks.append(named(mark, label, *flags(stated.get)))
    return marks
