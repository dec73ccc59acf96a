"""Detections as JSON Lines: one image a line."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slidebox.core.detections import Detections
from slidebox.data.sample import Sample
from slidebox.support.errors import SlideboxError
from slidebox.support.text import read_text


def detections_line(source: str, found: Detections) -> str:
    return json.dumps({"source": source, "detections": found.records()}) + "\n"


def read_detections(path: Path, samples: Sequence[Sample]) -> list[Detections]:
    """The detections for each sample. A line belongs to the sample whose path ends like its own."""
    by_file_name: dict[str, list[tuple[tuple[str, ...], Detections]]] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                source, found = _parse(line)
                by_file_name.setdefault(source[0], []).append((source, found))
            except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
                raise SlideboxError(
                    f"{path}, line {number}, is not detections: {error!r}"
                ) from None

    def of(sample: Sample) -> Detections:
        name = _backwards(sample.name)
        lines = by_file_name.get(name[0], [])
        shared = [
            [*(a == b for a, b in zip(name, source, strict=False)), False].index(False)
            for source, _ in lines
        ]
        if not lines or shared.count(max(shared)) > 1:
            raise SlideboxError(
                f"{path} has {'several lines' if lines else 'no line'} for {sample.name}."
            )
        found = lines[shared.index(max(shared))][1]
        if not len(found):
            return Detections(sample.boxes[:0], [], [])
        if found.boxes.shape[1] != sample.boxes.shape[1]:
            raise SlideboxError(f"{path} and the labels are not both 2D or both 3D.")
        return found

    return [of(sample) for sample in samples]


def _backwards(source: str) -> tuple[str, ...]:
    return tuple(source.replace("\\", "/").split("/")[::-1])


def _parse(line: str) -> tuple[tuple[str, ...], Detections]:
    record = json.loads(line)
    items = record["detections"]
    found = Detections(
        [item["box"] for item in items] or np.empty((0, 4)),
        [item["score"] for item in items],
        [item.get("label", "") for item in items],
    )
    return _backwards(record["source"]), found[np.argsort(-found.scores, kind="stable")]
