"""What a detector finds in one input."""

import json
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from attrs import Factory, field, frozen
from PIL import Image

from slidebox.boxes.aligned import best_first
from slidebox.boxes.geometry import Geometry, aligned_geometry
from slidebox.support.arrays import Array, Boxes, as_numbers, as_texts


class Detection(NamedTuple):
    """One of `Detections`."""

    box: Array
    score: float
    label: str


@frozen(eq=False)
class Detections:
    """Parallel arrays, best first.

    Boxes are half-open, in the input's pixels, and around the object, not the padded window.
    """

    boxes: Boxes = field(converter=as_numbers)
    scores: Array = field(converter=as_numbers)
    labels: Array = field(converter=as_texts)
    geometry: Geometry = field(default=Factory(aligned_geometry, takes_self=True), repr=False)

    def __attrs_post_init__(self) -> None:
        if self.boxes.shape[1:] != ((columns := len(self.geometry.columns)),):
            raise ValueError(f"Boxes must be (n, {columns}), not {self.boxes.shape}.")
        if not self.scores.shape == self.labels.shape == (len(self.boxes),):
            raise ValueError("There must be one score and one label for each box.")

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, chosen: int) -> Detection: ...
    @overload
    def __getitem__(self, chosen: slice | Array) -> "Detections": ...
    def __getitem__(self, chosen: int | slice | Array) -> "Detection | Detections":
        box, score, label = self.boxes[chosen], self.scores[chosen], self.labels[chosen]
        if isinstance(chosen, int | np.integer):
            return Detection(box, float(score), str(label))
        return Detections(box, score, label, self.geometry)

    @classmethod
    def joined(cls, parts: Sequence["Detections"]) -> "Detections":
        """All of one or more, in their order."""
        columns = zip(*((part.boxes, part.scores, part.labels) for part in parts), strict=True)
        boxes, scores, labels = map(np.concatenate, columns)
        return cls(boxes, scores, labels, parts[0].geometry)

    def ranked(self) -> "Detections":
        """Best first."""
        return self[best_first(self.boxes, self.scores)]

    def draw(self, image: Any) -> Image.Image:
        """A picture of the input with each box, label and score."""
        captions = [f"{one.label} {one.score:.2f}" for one in self]
        return self.geometry.draw(image, self.boxes, captions)

    def records(self) -> list[dict[str, Any]]:
        """Plain values, ready for JSON."""
        columns = self.boxes.round(2).tolist(), self.scores.round(6).tolist(), self.labels.tolist()
        return [
            {"box": box, "score": score, "label": label}
            for box, score, label in zip(*columns, strict=True)
        ]

    def json_line(self, source: str) -> str:
        """A line of a `.jsonl` file."""
        return json.dumps({"source": source, "detections": self.records()}) + "\n"
