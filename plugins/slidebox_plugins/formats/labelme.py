"""LabelMe's JSON: a file per image."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox import DataFormat, Mark, Sample, parameter
from slidebox.components import read_bytes
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.per_image import Labels, read_per_image
from slidebox_plugins.formats.common.reading import leaving_out, read_json
from slidebox_plugins.formats.common.splits import of_split, splits_in
from slidebox_plugins.formats.common.values import (
    around,
    flags,
    from_size,
    named,
    number,
    polygon,
)

UNFILLED = "point", "points", "line", "linestrip"


@frozen(kw_only=True)
class LabelMe(DataFormat):
    """LabelMe JSON: a file per image. Shapes of one label and group are one object."""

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
        return read_per_image(files, images, partial(_labels, problems), problems, path.is_dir())


def _labels(problems: list[str], file: Path) -> Labels:
    table = read_json(file) if read_bytes(file).strip() else {"shapes": []}
    objects: dict[object, Mark] = {}
    # Outlines come first, so that the key points of an outlined group raise no complaint.
    shapes = sorted(
        table["shapes"], key=lambda s: isinstance(s, dict) and s.get("shape_type") in UNFILLED
    )
    groups = set()
    for index, shape in enumerate(shapes):
        with leaving_out(f"{file}: a shape is", problems):
            group = shape.get("group_id")
            if shape.get("shape_type") in UNFILLED and group in groups:
                continue
            label = str(shape["label"] or "").strip()
            mark = named(_shape(shape), label, *flags({**(shape.get("flags") or {}), **shape}.get))
            if label == "__ignore__":
                mark, group = named(mark, "", ignored=True), None
            key = index if group is None else (label, group)
            objects[key] = _joined(objects[key], mark) if key in objects else mark
            groups |= {group} - {None}
    size = number(table.get("imageWidth") or 0), number(table.get("imageHeight") or 0)
    return Labels(list(objects.values()), size, str(table.get("imagePath") or ""))


def _joined(one: Mark, other: Mark) -> Mark:
    box = around([one.box[:2], one.box[2:], other.box[:2], other.box[2:]])
    outline = one.outline + other.outline if one.outline and other.outline else ()
    ignored, difficult = one.ignored or other.ignored, one.difficult or other.difficult
    return Mark(box, one.label, ignored, difficult, outline)


def _shape(shape: Any) -> Mark:
    kind, points = shape.get("shape_type") or "polygon", shape["points"]
    if kind in UNFILLED:
        raise ValueError(f"a {kind} outlines no object")
    if kind == "circle":
        middle, rim = ([number(value) for value in point] for point in points)
        return Mark(from_size([*middle, *[2 * math.dist(middle, rim)] * 2], centred=True))
    if kind in ("rectangle", "mask"):  # whose corners come in the order that they were drawn in
        return Mark(around(points))
    return polygon(points)
