"""COCO's JSON, as Roboflow, CVAT and many other tools export it."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import leaving_out, read_json
from slidebox_plugins.formats.common.values import (
    flags,
    from_size,
    named,
    number,
    polygon,
    rotated,
)
from slidebox_plugins.formats.one_file import OneFile

OTHER_TASKS = "captions", "person_keypoints", "stuff", "panoptic", "image_info", "labels"
"""What COCO and CVAT put beside `instances`, for the same images."""


@frozen(kw_only=True)
class CocoJson(OneFile):
    """COCO JSON. `iscrowd` and `ignore` boxes are ignored; an image with no box is background."""

    name = "coco"
    suffixes = (".json",)
    signature = r'"(?:file_name|category_id|categories)"\s*:'

    def files_in(self, folder: Path) -> list[Path]:
        files = super().files_in(folder)
        homes = {file.parent for file in files if file.name.startswith("instances")}
        return [f for f in files if not (f.parent in homes and f.name.startswith(OTHER_TASKS))]

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        table = read_json(file)
        items = table.get("annotations")
        if items is None or (
            items
            and not any({"bbox", "segmentation"} & set(i) for i in items if isinstance(i, dict))
        ):
            # Its images are unlabelled, which is not to say that they are empty.
            problems.append(f"{file}: left out, since it has no annotations with boxes.")
            return []
        # Ids are compared as text, since exporters mix numbers and strings.
        classes = {str(item["id"]): str(item["name"]) for item in table.get("categories", ())}
        entries: dict[str, Entry] = {}
        for index, item in enumerate(table["images"], 1):
            with leaving_out(f"{file}: image number {index} is", problems):
                if (key := str(item["id"])) in entries:
                    raise ValueError(f"an earlier one has its id, {key}")
                size = number(item.get("width") or 0), number(item.get("height") or 0)
                entries[key] = Entry(str(item["file_name"]).strip(), [], size)
        for index, item in enumerate(items, 1):
            with leaving_out(f"{file}: annotation number {index} is", problems):
                if (key := str(item["image_id"])) not in entries:
                    raise ValueError(f"no image has the id {key}")
                if (kind := str(item.get("category_id", ""))) not in classes and classes:
                    raise ValueError(f"no category has the id '{kind}'")
                stated = (item.get("attributes") or {}) | item  # CVAT's are apart
                shape = _shape(item, stated.get("rotation"))
                entries[key].marks.append(named(shape, classes.get(kind, kind), *flags(stated.get)))
        return entries.values()


def _shape(item: Any, rotation: Any) -> Mark:
    parts = item.get("segmentation")
    parts = parts if isinstance(parts, list) else []  # or else a mask
    points = (point for each in parts for point in zip(each[::2], each[1::2], strict=True))
    if parts and not item.get("bbox"):
        return polygon(points)
    mark = rotated(from_size(item["bbox"]), rotation)
    if not parts:
        return mark
    with suppress(ValueError, TypeError):  # the box stands, whatever its polygons are
        return mark._replace(outline=mark.outline or polygon(points).outline)
    return mark
