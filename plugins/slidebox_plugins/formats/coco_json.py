"""COCO's JSON, as Roboflow, CVAT and many other tools export it."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.reading import leaving_out, read_json
from slidebox_plugins.formats.common.values import flag, from_size, number, upright
from slidebox_plugins.formats.one_file import Entry, OneFile


@frozen(kw_only=True)
class CocoJson(OneFile):
    """COCO JSON. `iscrowd` and `ignore` boxes are ignored; an image with no box is background."""

    name = "coco"
    suffixes = (".json",)
    signature = r'"(?:file_name|category_id|categories)"\s*:'

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        table = read_json(file)
        # Ids are compared as text, since exporters mix numbers and strings.
        classes = {str(item["id"]): str(item["name"]) for item in table.get("categories", ())}
        entries: dict[str, Entry] = {}
        for index, item in enumerate(table["images"], 1):
            with leaving_out(f"{file}: image number {index} is", problems):
                if (key := str(item["id"])) in entries:
                    raise ValueError(f"an earlier one has its id, {key}")
                size = number(item.get("width") or 0), number(item.get("height") or 0)
                entries[key] = Entry((str(item["file_name"]).strip(),), [], size)
        for index, item in enumerate(table["annotations"], 1):
            with leaving_out(f"{file}: annotation number {index} is", problems):
                if (key := str(item["image_id"])) not in entries:
                    raise ValueError(f"no image has the id {key}")
                if (kind := str(item.get("category_id", ""))) not in classes and classes:
                    raise ValueError(f"no category has the id '{kind}'")
                rotation = (item.get("attributes") or {}).get("rotation")
                where = f"{file}, {entries[key].names[0]}"
                box = upright(from_size(item["bbox"]), rotation, where, problems)
                ignored = flag(item.get("iscrowd")) or flag(item.get("ignore"))
                entries[key].marks.append(Mark(box, classes.get(kind, kind).strip(), ignored))
        return entries.values()
