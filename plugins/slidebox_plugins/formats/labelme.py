"""LabelMe's JSON: a file per image."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox import DataFormat, ImageIndex, Mark, Sample, labelled_image, parameter, read_bytes
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.reading import leaving_out, read_json, read_labelled
from slidebox_plugins.formats.common.splits import of_split, splits_in
from slidebox_plugins.formats.common.values import Corners, around, flag, from_size, number


@frozen(kw_only=True)
class LabelMe(DataFormat):
    """LabelMe JSON: a file per image. A polygon or a circle counts as the box around it."""

    name = "labelme"
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any_starts(path, ".json", r'"(?:shapes|imagePath|imageData)"\s*:')

    def splits(self, path: Path) -> list[str]:
        return splits_in(label_files(path, ".json"), path, stems=False)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files = of_split(label_files(path, ".json"), path, split, stems=False)
        images = images_near(path, self.images)
        return read_labelled(path, files, images, partial(_sample, images, problems), problems)


def _sample(images: ImageIndex, problems: list[str], file: Path) -> Sample:
    table = read_json(file) if read_bytes(file).strip() else {"shapes": []}
    marks = []
    for shape in table["shapes"]:
        with leaving_out(f"{file}: a shape is", problems):
            flags = {**(shape.get("flags") or {}), **shape}
            ignored = any(flag(flags.get(key)) for key in ("difficult", "ignore", "iscrowd"))
            box, label = _box(shape), str(shape["label"] or "").strip()
            if shape.get("shape_type") in ("rotation", "oriented_rectangle"):
                problems.append(f"{file}: a box is rotated; the upright box {box} is used.")
            marks.append(
                Mark(box, "" if label == "__ignore__" else label, ignored or label == "__ignore__")
            )
    size = number(table.get("imageWidth") or 0), number(table.get("imageHeight") or 0)
    image = images.find(str(file), str(table.get("imagePath") or ""))
    return labelled_image(image, marks, file, problems, size)


def _box(shape: Any) -> Corners:
    kind, points = shape.get("shape_type") or "polygon", shape["points"]
    if kind in ("point", "points", "line", "linestrip"):
        raise ValueError(f"a {kind} outlines no object")
    if kind == "circle":
        middle, rim = ([number(value) for value in point] for point in points)
        return from_size([*middle, *[2 * math.dist(middle, rim)] * 2], centred=True)
    return around(points)  # a rectangle's corners come in the order that they were drawn in
