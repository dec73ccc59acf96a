"""The ids in a user's COCO file, by which a list of results names images and classes."""

import json
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox.data.names import ImageIndex
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.progress import log
from slidebox.support.text import read_text


@frozen
class CocoIds:
    """Names by id, for images and for categories."""

    path: Path
    images: dict[Any, str]
    categories: dict[Any, str]
    used: set[Any]
    """The categories that have a box."""

    @classmethod
    def read(cls, path: Path) -> CocoIds:
        try:
            table = json.loads("" if path.is_dir() else read_text(path))
            return cls(
                path,
                {item["id"]: str(item["file_name"]) for item in table["images"]},
                {item["id"]: str(item["name"]) for item in table["categories"]},
                {item["category_id"] for item in table.get("annotations", ())},
            )
        except ValueError, LookupError, TypeError, RecursionError:
            raise SlideboxError(
                f"Cannot read {path} as a COCO file with images and categories."
            ) from None

    def of_classes(self, classes: Sequence[str]) -> dict[str, Any]:
        """By name. A lone class also stands for a lone category of another name."""
        # Some exports repeat a name for a parent category, which has no boxes.
        ordered = sorted(self.categories, key=lambda key: key in self.used)
        ids = {self.categories[key]: key for key in ordered if self.categories[key] in classes}
        others = [key for key in self.categories if key in self.used] or list(self.categories)
        if len(classes) == len(others) == 1 and ids.get(classes[0]) != others[0]:
            names = map(printable, (classes[0], self.categories[others[0]]))
            log.warning("The detections of '%s' are written as the labels' '%s'.", *names)
            return {classes[0]: others[0]}
        lacking = printable(", ".join(name for name in classes if name not in ids))
        if not ids:
            raise SlideboxError(f"{self.path} has no category for {lacking}.")
        if lacking:
            log.warning("Left out, since %s has no such category: %s.", self.path, lacking)
        return ids

    def of_images(self, sources: Sequence[str]) -> dict[str, Any]:
        """For the files that one entry names, and no other."""
        paths = {source: Path(os.path.abspath(source)) for source in sources}  # noqa: PTH100
        if not paths:
            return {}
        # The images' own folders are kept, so that they can contradict an entry's.
        root = Path(os.path.commonpath([path.parent for path in paths.values()])).parent
        index = ImageIndex(root, dict.fromkeys(paths.values()))
        found = index.find_all(self.images.values(), beside=self.path.parent)
        naming = defaultdict(list)
        for key, name in self.images.items():
            naming[found[name]].append(key)
        return {source: naming[path][0] for source, path in paths.items() if len(naming[path]) == 1}
