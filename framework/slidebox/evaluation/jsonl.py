"""Detections as JSON Lines: one image a line."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from slidebox.core.detections import Detections
from slidebox.data.names import pair_sources
from slidebox.data.sample import Sample
from slidebox.support.errors import SlideboxError
from slidebox.support.text import read_text


def detections_line(source: str, found: Detections) -> str:
    return json.dumps({"source": source, "detections": found.records()}) + "\n"


def read_detections(path: Path, samples: Sequence[Sample]) -> list[Detections]:
    """The detections for each sample, from the line whose source names its image."""
    lines = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if line.strip():
            try:
                lines.append(_parse(line))
            except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
                raise SlideboxError(
                    f"{path}, line {number}, is not detections: {error!r}"
                ) from None

    def of(sample: Sample, found: Detections) -> Detections:
        if not len(found):
            return Detections(sample.boxes[:0], [], [])
        if found.boxes.shape[1] != sample.boxes.shape[1]:
            raise SlideboxError(f"{path} and the labels are not both 2D or both 3D.")
        return found

    paired = pair_sources([source for source, _ in lines], samples, path)
    return [of(sample, lines[index][1]) for sample, index in zip(samples, paired, strict=True)]


def _parse(line: str) -> tuple[str, Detections]:
    record = json.loads(line)
    items = record["detections"]
    found = Detections(
        [item["box"] for item in items] or np.empty((0, 4)),
        [item["score"] for item in items],
        [item.get("label", "") for item in items],
    )
    return str(record["source"]), found[np.argsort(-found.scores, kind="stable")]
