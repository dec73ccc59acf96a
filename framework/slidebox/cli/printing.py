"""Detections, on standard output."""

from __future__ import annotations

import csv
import io
import json
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable, spreadsheet_text
from slidebox.support.progress import log

if TYPE_CHECKING:
    from slidebox import Detections, Detector
    from slidebox.boxes import Geometry
    from slidebox.commands.search import Searched

    Results = Iterable[tuple[Searched, Detections]]

CORNERS = [f"corner{number}_{axis}" for number in range(1, 5) for axis in "xy"]


class Layout(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    COCO = "coco"


def print_detections(results: Iterable[Searched], layout: Layout, detector: Detector) -> int:
    """Print results as they come, and count the inputs that failed."""
    if layout == Layout.COCO and not detector.geometry.planar:
        raise SlideboxError("COCO has no 3D boxes. Choose table, jsonl or csv.")
    failures = 0

    def successes() -> Iterator[tuple[Searched, Detections]]:
        nonlocal failures
        for result in results:
            if result.found is None:
                failures += 1
                log.error("Error: %s", result.error)
            else:
                yield result, result.found

    printers: dict[Layout, Callable[[Results], None]] = {
        Layout.TABLE: _table,
        Layout.JSONL: _jsonl,
        Layout.CSV: partial(_csv, geometry=detector.geometry),
        Layout.COCO: partial(_coco, labels=detector.labels),
    }
    printers[layout](successes())
    return failures


def _table(results: Results) -> None:
    for searched, found in results:
        print(f"{printable(searched.source)}: {len(found)} found")
        for record in found.records():
            digits = 1 if found.geometry.planar else 2  # in 3D, the unit may be a metre
            box = " ".join(f"{value:8.{digits}f}" for value in record["box"])
            box += f"  angle {record['angle']:6.1f}" if "angle" in record else ""
            print(f"  {printable(record['label'])}  score {record['score']:6.2f}  box {box}")


def _jsonl(results: Results) -> None:
    for searched, found in results:
        print(found.json_line(searched.source), end="")


def _csv(results: Results, geometry: Geometry) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table is data, so no name may be escaped
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(
        ["source", "label", "score", *geometry.columns, *(CORNERS if geometry.turns else ())]
    )
    for searched, found in results:
        for record in found.records():
            texts = map(spreadsheet_text, (searched.source, record["label"]))
            turn = [record["angle"], *chain(*record["corners"])] if geometry.turns else []
            writer.writerow([*texts, record["score"], *record["box"], *turn])


def _coco(results: Results, labels: Sequence[str]) -> None:
    """A whole COCO file, since bare results would need ids from somebody's label file."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories = {label: number for number, label in enumerate(labels, 1)}
    for searched, found in results:
        width, height = searched.size or (0, 0)
        images.append(
            {"id": len(images) + 1, "file_name": searched.source, "width": width, "height": height}
        )
        for record in found.records():
            x1, y1, x2, y2 = record["box"]
            annotations.append(
                {
                    "id": len(annotations) + 1,
                    "image_id": len(images),
                    "category_id": categories[record["label"]],
                    "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
                    "area": round((x2 - x1) * (y2 - y1), 2),
                    "iscrowd": 0,
                    "score": record["score"],
                }
            )
            if "angle" in record:
                outline = list(chain(*record["corners"]))
                annotations[-1] |= {"segmentation": [outline], "angle": record["angle"]}
    named = [{"id": number, "name": name} for name, number in categories.items()]
    print(json.dumps({"images": images, "annotations": annotations, "categories": named}))
