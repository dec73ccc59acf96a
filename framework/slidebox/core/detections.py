"""What a detector finds in one input."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, overload

import numpy as np
from attrs import Factory, field, frozen
from PIL import Image

from slidebox.boxes.aligned import best_first
from slidebox.boxes.captions import class_colour
from slidebox.boxes.geometry import UPRIGHT, Geometry, geometry_of
from slidebox.boxes.turned import corners_of
from slidebox.images.decode import read_image
from slidebox.images.parts import cut_turned, whole_pixels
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

    outlines: Boxes = field(converter=as_numbers, alias="boxes")
    """Each box in the numbers of its geometry. Unless they are turned, these are the `boxes`."""
    scores: Array = field(converter=as_numbers)
    labels: Array = field(converter=as_texts)
    geometry: Geometry = field(
        default=Factory(lambda self: geometry_of(self.outlines), takes_self=True), repr=False
    )

    def __attrs_post_init__(self) -> None:
        if self.outlines.shape[1:] != ((columns := len(self.geometry.columns)),):
            raise ValueError(f"Boxes must be (n, {columns}), not {self.outlines.shape}.")
        if not self.scores.shape == self.labels.shape == (len(self.outlines),):
            raise ValueError("There must be one score and one label for each box.")

    @property
    def boxes(self) -> Boxes:
        """Along the axes: for a turned object, the upright box around it."""
        return self.geometry.bounds(self.outlines)

    @property
    def angles(self) -> Array | None:
        """If the search turned: degrees anticlockwise on the screen, from the window's pose."""
        return self.outlines[:, 4] if self.geometry.turns else None

    @property
    def corners(self) -> Array | None:
        """If the search turned: (n, 4, 2), clockwise from the object's own top left."""
        return corners_of(self.outlines) if self.geometry.turns else None

    def upright(self) -> Detections:
        """Without any angles."""
        return (
            Detections(self.boxes, self.scores, self.labels, UPRIGHT)
            if self.geometry.turns
            else self
        )

    def __len__(self) -> int:
        return len(self.scores)

    def __iter__(self) -> Iterator[Detection]:
        return map(self.__getitem__, range(len(self)))

    @overload
    def __getitem__(self, chosen: int) -> Detection: ...
    @overload
    def __getitem__(self, chosen: slice | Array) -> Detections: ...
    def __getitem__(self, chosen: int | slice | Array) -> Detection | Detections:
        box, score, label = self.outlines[chosen], self.scores[chosen], self.labels[chosen]
        if isinstance(chosen, int | np.integer):
            return Detection(self.geometry.bounds(box[None])[0], float(score), str(label))
        return Detections(box, score, label, self.geometry)

    @classmethod
    def joined(cls, parts: Sequence[Detections]) -> Detections:
        """All of one or more, in their order."""
        columns = zip(*((part.outlines, part.scores, part.labels) for part in parts), strict=True)
        boxes, scores, labels = map(np.concatenate, columns)
        return cls(boxes, scores, labels, parts[0].geometry)

    def ranked(self) -> Detections:
        """Best first."""
        return self[best_first(self.outlines, self.scores)]

    def counts(self) -> dict[str, int]:
        """How many there are of each class that was found, most first."""
        return dict(Counter(self.labels.tolist()).most_common())

    def clipped(self, width: int, height: int) -> Detections:
        """With `boxes` that end at the edge of such an image. Angles and corners stay."""
        outlines, geometry = self.geometry.clipped(self.outlines, (width, height))
        return Detections(outlines, self.scores, self.labels, geometry)

    def crops(self, image: Any) -> list[Array]:
        """The 8-bit pixels of each object, never none. A turned one is set upright."""
        pixels = read_image(image)
        if self.corners is not None:
            return [cut_turned(pixels, corners) for corners in self.corners]
        boxes = map(whole_pixels, self.clipped(*pixels.shape[1::-1]).boxes.tolist())
        return [pixels[y1:y2, x1:x2].copy() for x1, y1, x2, y2 in boxes]

    def draw(self, image: Any, classes: Sequence[str] = ()) -> Image.Image:
        """A picture of the input with each box, label and score, in a colour for each class.

        With the model's `labels` as `classes`, a class has the same colour in every picture.
        """
        order = list(dict.fromkeys([*classes, *sorted(self.counts())]))
        colours = [class_colour(order.index(label)) for label in self.labels]
        captions = [f"{one.label} {one.score:.2f}" for one in self]
        return self.geometry.draw(image, self.outlines, captions, colours)

    def records(self) -> list[dict[str, Any]]:
        """Plain values, ready for JSON."""
        columns = self.boxes.round(2).tolist(), self.scores.round(6).tolist(), self.labels.tolist()
        records = [
            {"box": box, "score": score, "label": label}
            for box, score, label in zip(*columns, strict=True)
        ]
        if (corners := self.corners) is not None:
            for record, outline, own in zip(records, self.outlines, corners, strict=True):
                record |= {"angle": round(float(outline[4]), 2), "corners": own.round(2).tolist()}
        return records

    def json_line(self, source: str, **more: Any) -> str:
        """A line of a `.jsonl` file."""
        return json.dumps({"source": source, **more, "detections": self.records()}) + "\n"
