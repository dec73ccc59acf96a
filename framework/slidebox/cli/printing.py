"""Detections, on standard output or in a folder of labels."""

import csv
import io
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from itertools import chain
from pathlib import Path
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
    COCO_RESULTS = "coco-results"
    YOLO = "yolo"
    VOC = "voc"


def print_detections(
    results: Iterable[Searched],
    layout: Layout,
    detector: Detector,
    inputs: Sequence[Path] = (),
    folder: Path | None = None,
    ground_truth: Path | None = None,
) -> int:
    """Print results as they come, and count the inputs that failed."""
    if layout not in (Layout.TABLE, Layout.JSONL, Layout.CSV) and not detector.geometry.planar:
        raise SlideboxError(f"{layout.upper()} has no 3D boxes. Choose table, jsonl or csv.")
    failures = 0

    def successes() -> Iterator[tuple[Searched, Detections]]:
        nonlocal failures
        for result in results:
            if result.found is None:
                failures += 1
                log.error("Error: %s", result.error)
            else:
                yield result, result.found

    labels, geometry = detector.labels, detector.geometry
    match layout:
        case Layout.TABLE if not geometry.planar and _has_video(inputs, geometry):
            _positions(successes())
        case Layout.TABLE:
            _table(successes(), by_class=len(labels) > 1)
        case Layout.JSONL:
            _jsonl(successes())
        case Layout.CSV:
            _csv(successes(), geometry, _has_video(inputs, geometry))
        case Layout.COCO:
            _coco(successes(), labels)
        case Layout.COCO_RESULTS:
            assert ground_truth
            unlisted = _coco_results(successes(), labels, ground_truth)
            failures += unlisted
        case Layout.YOLO | Layout.VOC:
            from slidebox.commands.label_folder import write_label_folder

            assert folder
            write_label_folder(successes(), folder, layout == Layout.YOLO, labels, geometry.turns)
    return failures


def _table(results: Results, by_class: bool) -> None:
    for searched, found in results:
        counts = ", ".join(f"{count} {label}" for label, count in found.counts().items())
        counts = f" ({printable(counts)})" if by_class and counts else ""
        print(f"{printable(searched.source)}: {len(found)} found{counts}")
        for record in found.records():
            digits = 1 if found.geometry.planar else 2  # in 3D, the unit may be a metre
            box = " ".join(f"{value:8.{digits}f}" for value in record["box"])
            box += f"  angle {record['angle']:6.1f}" if "angle" in record else ""
            print(f"  {printable(record['label'])}  score {record['score']:6.2f}  box {box}")


def _positions(results: Results) -> None:
    """A row for each object in the videos of several cameras."""
    print(f"{'frame':>7} {'seconds':>9} {'x':>10} {'y':>10} {'z':>10} {'score':>6}  label")
    for searched, found in results:
        for record in found.records():
            place = " ".join(f"{value:10.2f}" for value in _centre(record))
            when = f"{searched.frame:7} {searched.seconds:9.3f}"
            print(f"{when} {place} {record['score']:6.2f}  {printable(record['label'])}")


def _centre(record: dict[str, Any]) -> list[float]:
    box = record["box"]
    return [round((low + high) / 2, 3) for low, high in zip(box[:3], box[3:], strict=True)]


def _jsonl(results: Results) -> None:
    for searched, found in results:
        print(found.json_line(searched.source, **_timing(searched)), end="")


def _timing(searched: Searched) -> dict[str, float]:
    timing = {"frame": searched.frame, "seconds": searched.seconds}
    return {key: round(value, 6) for key, value in timing.items() if value is not None}


def _has_video(inputs: Sequence[Path], geometry: Geometry) -> bool:
    from slidebox.images.files import walk
    from slidebox.images.video import is_video

    if not geometry.planar:
        from slidebox.multiview.instants import list_videos
        from slidebox.multiview.scanning import Volumes

        cameras = geometry.rig.cameras if isinstance(geometry, Volumes) else ()
        return bool(cameras and list_videos(inputs, len(cameras)))
    return any(any(map(is_video, walk(path)[0] if path.is_dir() else [path])) for path in inputs)


def _csv(results: Results, geometry: Geometry, timed: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # a table is data, so no name may be escaped
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    writer = csv.writer(sys.stdout, lineterminator="\n")
    times = ("frame", "seconds") if timed else ()
    placed = timed and not geometry.planar
    writer.writerow(
        [
            "source",
            "label",
            "score",
            *geometry.columns,
            *(CORNERS if geometry.turns else ()),
            *times,
            *("xyz" if placed else ()),
        ]
    )
    for searched, found in results:
        for record in found.records():
            texts = map(spreadsheet_text, (searched.source, record["label"]))
            turn = [record["angle"], *chain(*record["corners"])] if geometry.turns else []
            when, where = map(_timing(searched).get, times), _centre(record) if placed else []
            writer.writerow([*texts, record["score"], *record["box"], *turn, *when, *where])


def _coco(results: Results, labels: Sequence[str]) -> None:
    """A whole COCO file, with ids of its own."""
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    categories = {label: number for number, label in enumerate(labels, 1)}
    for searched, found in results:
        width, height = searched.size or (0, 0)
        images.append(
            {"id": len(images) + 1, "file_name": searched.source, "width": width, "height": height}
        )
        for record in found.records():
            entry = _annotation(record, len(images), categories[record["label"]])
            annotations.append({"id": len(annotations) + 1, **entry})
    named = [{"id": number, "name": name} for name, number in categories.items()]
    print(json.dumps({"images": images, "annotations": annotations, "categories": named}))


def _coco_results(results: Results, labels: Sequence[str], ground_truth: Path) -> int:
    """Print the list that pycocotools loads, and count the images that have no id."""
    from slidebox.data.coco_ids import CocoIds

    ids = CocoIds.read(ground_truth)
    categories = ids.of_classes(labels)
    by_source = {searched.source: found for searched, found in results}
    images = ids.of_images(list(by_source))
    for source in (unlisted := [source for source in by_source if source not in images]):
        log.error("Error: %s lists %s twice, or not at all.", ground_truth, printable(source))
    entries = [
        _annotation(record, image, categories[record["label"]])
        for source, image in images.items()
        for record in by_source[source].records()
        if record["label"] in categories
    ]
    print(json.dumps(entries))
    return len(unlisted)


def _annotation(record: dict[str, Any], image: object, category: object) -> dict[str, Any]:
    x1, y1, x2, y2 = record["box"]
    entry = {
        "image_id": image,
        "category_id": category,
        "bbox": [x1, y1, round(x2 - x1, 2), round(y2 - y1, 2)],
        "area": round((x2 - x1) * (y2 - y1), 2),
        "iscrowd": 0,
        "score": record["score"],
    }
    if "angle" in record:
        entry |= {"segmentation": [list(chain(*record["corners"]))], "angle": record["angle"]}
    return entry
