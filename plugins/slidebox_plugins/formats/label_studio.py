"""Label Studio's JSON and JSON-MIN exports."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from attrs import frozen

from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import leaving_out, read_json
from slidebox_plugins.formats.common.values import (
    from_size,
    named,
    number,
    polygon,
    rotated,
)
from slidebox_plugins.formats.one_file import OneFile

IMAGE_NAME = re.compile(r"\.(jpe?g|png|bmp|gif|tiff?|webp)\b", re.IGNORECASE)


@frozen(kw_only=True)
class LabelStudio(OneFile):
    """Label Studio JSON or JSON-MIN. A task that nobody annotated is left out."""

    name = "label-studio"
    suffixes = (".json",)
    signature = r'"(?:original_width|rectanglelabels|annotation_id|completed_by)"\s*:'

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        # JSON-MIN has a record for each annotation, where JSON has one for each task.
        records: dict[str, list[Entry]] = {}
        for index, task in enumerate(read_json(file), 1):
            with leaving_out(f"{file}: task number {index} is", problems):
                entry = _entry(task, file, problems)
                records.setdefault(entry.name, []).append(entry)
        for name, own in records.items():
            if len(own) > 1:
                problems.append(f"{file}, {name}: of its {len(own)} annotations, the last is used.")
        return [own[-1] for own in records.values()]


def _entry(task: Any, file: Path, problems: list[str]) -> Entry:
    name, original = _names(task.get("data", task))
    where, marks, size = f"{file}, {name}", [], (0.0, 0.0)
    for region in _regions(task, where, problems):
        with leaving_out(f"{where}: a region is", problems):
            size = (
                number(region.get("original_width") or 0),
                number(region.get("original_height") or 0),
            )
            unit, degrees = (size[0] / 100, size[1] / 100), region.get("rotation")
            if "points" in region:
                mark = polygon(region["points"])
            elif "radiusX" in region:
                sides = [2 * number(region[key]) for key in ("radiusX", "radiusY")]
                box = from_size([region["x"], region["y"], *sides], centred=True)
                mark = rotated(box, degrees, unit=unit)
            else:
                box = from_size([region[key] for key in ("x", "y", "width", "height")])
                mark = rotated(box, degrees, about_corner=True, unit=unit)
            labels = [value for key, value in region.items() if key.endswith("labels") and value]
            marks.append(named(mark, str(labels[0][0]) if labels else ""))
    return Entry(name, marks, size, whole=100, other_name=original)


def _names(data: Any) -> tuple[str, str]:
    """As stored, and without the prefix that an upload is given."""
    texts = [value for value in data.values() if isinstance(value, str)]
    address = data.get("image") or next(filter(IMAGE_NAME.search, texts), None)
    if not address:
        raise ValueError("it names no image")
    name = unquote(address.rpartition("?d=")[2].partition("?")[0])
    return name, re.sub(r"(^|.*/)[0-9a-f]{8}-(?=[^/]*$)", "", name)


def _regions(task: Any, where: str, problems: list[str]) -> list[dict[str, Any]]:
    if "data" not in task:  # JSON-MIN
        lists = [value for value in task.values() if isinstance(value, list)]
        if task.get("was_cancelled") or (not lists and not task.get("annotation_id")):
            raise ValueError("nobody has annotated it")
        # A region's outline and its label may come in two lists, with only their place in common.
        places: dict[str, dict[str, Any]] = {}
        for item in (item for items in lists for item in items if isinstance(item, dict)):
            place = repr([item.get(key) for key in ("x", "y", "width", "height", "points")])
            if any(key.endswith("labels") for key in item.keys() & places.get(place, {}).keys()):
                place += str(len(places))  # another object in the same place
            places.setdefault(place, {}).update(item)
        return list(places.values())
    done = [each for each in task.get("annotations", ()) if not each.get("was_cancelled")]
    if not done:
        raise ValueError("nobody has annotated it")
    if len(done) > 1:
        problems.append(f"{where}: of its {len(done)} annotations, the last is used.")
    # A region's outline and its label may come as two results with one id.
    regions: dict[Any, dict[str, Any]] = {}
    for index, result in enumerate(done[-1]["result"]):
        if "original_width" in result or {"x", "points"} & set(result.get("value", ())):
            regions.setdefault(result.get("id", index), {}).update(result | result["value"])
    return list(regions.values())
