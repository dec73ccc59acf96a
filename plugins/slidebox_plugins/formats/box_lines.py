"""One text file, with a line per box."""

import re
from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import DataFormat, Mark, Sample, SlideboxError, labelled_image, parameter, read_text
from slidebox_plugins.formats.common import (
    IMAGES_HELP,
    corners,
    images_near,
    read_each,
    start_of_first,
)

LINE = re.compile(r"\s*\S.*\.\w+(\s+-?[\d.]+){4}\s*")


@frozen(kw_only=True)
class BoxLines(DataFormat):
    """Lines of `name x1 y1 x2 y2`. An image in the folder that no line names has no objects."""

    name = "box-lines"

    images: str | None = parameter(None, IMAGES_HELP)
    origin: int = parameter(
        1, "The first pixel's number; from 1, corners are inclusive.", at_least=0, at_most=1
    )

    @classmethod
    def recognises(cls, path: Path) -> bool:
        lines = (
            start_of_first(path, ".txt").decode(errors="replace").splitlines()
            if path.is_file()
            else []
        )
        return any(LINE.fullmatch(line) and re.search(r"\.[a-zA-Z]", line) for line in lines[:3])

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        index = images_near(path, self.images)
        marks: dict[Path, list[Mark]] = {}
        for number, line in enumerate(read_text(path).splitlines(), 1):
            if not line.strip() or line.lstrip().startswith("#"):
                continue
            name, *box = line.strip().rsplit(maxsplit=4)
            try:
                if len(box) < 4:
                    raise ValueError("it is not a name and four numbers")
                mark = Mark(corners(box, self.origin))
                marks.setdefault(index.find(name), []).append(mark)
            except (SlideboxError, ValueError) as error:
                problems.append(f"{path}, line {number}: left out, since {error}.")

        def sample(image: Path) -> Sample:
            return labelled_image(image, marks.get(image, ()), path, problems)

        folders = {image.parent for image in marks}
        return read_each(
            [image for image in index.images if image.parent in folders], sample, problems
        )
