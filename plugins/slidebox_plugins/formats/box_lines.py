"""One text file, with a line per box."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import Mark, parameter
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.finding import images_near
from slidebox_plugins.formats.common.reading import content_lines, leaving_out
from slidebox_plugins.formats.common.values import corners
from slidebox_plugins.formats.one_file import OneFile


@frozen(kw_only=True)
class BoxLines(OneFile):
    """Lines of `name x1 y1 x2 y2`. An image in the folder that no line names has no objects."""

    name = "box-lines"
    gives_way = True
    suffixes = (".txt",)
    signature = r"\.[a-zA-Z]\w*\"?([ \t]+-?[\d.,]+){4}[ \t]*([\r\n]|$)"

    origin: int = parameter(
        1, "The first pixel's number; from 1, corners are inclusive.", at_least=0, at_most=1
    )

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        index = images_near(file, self.images)
        marks: dict[str, list[Mark]] = {}
        for number, line in content_lines(file):
            name, *box = line.rsplit(maxsplit=4)
            with leaving_out(f"{file}, line {number}:", problems):
                if len(box) < 4:
                    raise ValueError("it is not a name and four numbers")
                mark = Mark(corners(box, self.origin))
                marks.setdefault(name.strip('"'), []).append(mark)
        found, entries = index.find_all(marks, file.parent), []
        boxes: dict[Path, list[Mark]] = {}
        for name, image in found.items():
            if isinstance(image, Path):
                boxes.setdefault(image, []).extend(marks[name])
            else:
                problems.append(f"{file}: an image is left out, since {image}.")
        folders = {image.parent for image in boxes}
        for image in dict.fromkeys([*index.images, *boxes]):
            if image.parent in folders:
                entries.append(Entry(str(image.absolute()), boxes.get(image, [])))
        return entries
