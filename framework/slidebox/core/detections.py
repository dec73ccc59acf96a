"""What a detector finds in one input."""

from typing import Any

from attrs import field, frozen

from slidebox.support.arrays import Array, Boxes, as_numbers, as_texts


@frozen(eq=False)
class Detections:
    """Parallel arrays, best first.

    Boxes are half-open, in the input's pixels, and around the object, not the padded window.
    """

    boxes: Boxes = field(converter=as_numbers)
    scores: Array = field(converter=as_numbers)
    labels: Array = field(converter=as_texts)

    def __attrs_post_init__(self) -> None:
        if self.boxes.ndim != 2 or self.boxes.shape[1] not in (4, 6):
            raise ValueError(f"Boxes must be (n, 4) or (n, 6), not {self.boxes.shape}.")
        if not self.scores.shape == self.labels.shape == (len(self.boxes),):
            raise ValueError("There must be one score and one label for each box.")

    def __len__(self) -> int:
        return len(self.scores)

    def __getitem__(self, chosen: slice | Array) -> "Detections":
        return Detections(self.boxes[chosen], self.scores[chosen], self.labels[chosen])

    def records(self) -> list[dict[str, Any]]:
        """Plain values, ready for JSON."""
        columns = self.boxes.round(2).tolist(), self.scores.round(6).tolist(), self.labels.tolist()
        return [
            {"box": box, "score": score, "label": label}
            for box, score, label in zip(*columns, strict=True)
        ]
