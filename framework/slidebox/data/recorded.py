"""Detections that were written to a file, as JSON Lines or as COCO with scores."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from slidebox.boxes.geometry import TURNED, Geometry
from slidebox.boxes.turned import turned_boxes
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.data.coco_ids import CocoIds
from slidebox.data.names import pair_sources
from slidebox.support.errors import SlideboxError
from slidebox.support.garbage import no_collection
from slidebox.support.text import read_text

COCO = re.compile(r'"annotations"\s*:')

type Record = tuple[list[float], float, str]
"""A box, its score and its label."""


@no_collection()
def read_detections(path: Path, samples: Sequence[Sample], labels: Path) -> list[Detections]:
    """The detections for each sample, from the entry that names its image.

    A list of COCO results has the ids of the label file `labels`.
    """
    text, geometry = read_text(path), samples[0].geometry
    try:
        if text.lstrip().startswith("["):
            entries = _of_coco(json.loads(text), CocoIds.read(labels))
        elif COCO.search(text):
            entries = _of_coco(json.loads(text)["annotations"], CocoIds.read(path))
        else:
            entries = _of_lines(text)
        if len(TURNED.columns) in {len(record[0]) for _, own in entries for record in own}:
            geometry = TURNED if geometry.planar else geometry
        found = [_detections(records, geometry) for _, records in entries]
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise SlideboxError(f"Cannot read {path} as detections: {reason}.") from None
    return [found[index] for index in pair_sources([name for name, _ in entries], samples, path)]


def _of_lines(text: str) -> list[tuple[str, list[Record]]]:
    entries = []
    for number, line in enumerate(text.split("\n"), 1):
        try:
            if line.strip():
                table = json.loads(line)
                items = table["detections"]
                records = [
                    (_box(item["box"], item), item["score"], item.get("label", ""))
                    for item in items
                ]
                entries.append((str(table["source"]), records))
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise ValueError(f"line {number} is no source with detections ({error!r})") from None
    return entries


def _of_coco(items: Any, ids: CocoIds) -> list[tuple[str, list[Record]]]:
    entries = {key: (name, list[Record]()) for key, name in ids.images.items()}
    for item in items:
        for key, known in (("image_id", ids.images), ("category_id", ids.categories)):
            if item[key] not in known:
                raise ValueError(f"{ids.path} has no {key} {item[key]!r}")
        x, y, width, height = item["bbox"]
        record = (
            _box([x, y, x + width, y + height], item),
            item["score"],
            ids.categories[item["category_id"]],
        )
        entries[item["image_id"]][1].append(record)
    return list(entries.values())


def _box(upright: list[float], item: Any) -> list[float]:
    """The turned box, if the item has an angle and the corners that `detect` writes with it."""
    if "angle" not in item or not (corners := item.get("corners") or item.get("segmentation")):
        return upright
    points = np.reshape(corners, (4, 2))
    sides = np.linalg.norm(points[1:3] - points[:2], axis=1)
    return list(turned_boxes(points.mean(axis=0)[None], sides, item["angle"])[0])


def _detections(records: Sequence[Record], geometry: Geometry) -> Detections:
    boxes, scores, labels = zip(*records, strict=True) if records else (geometry.empty(), (), ())
    found = Detections(boxes, scores, labels, geometry)
    if not (np.isfinite(found.boxes).all() and np.isfinite(found.scores).all()):
        raise ValueError("a score or a corner is not a finite number")
    return found[np.argsort(-found.scores, kind="stable")]
