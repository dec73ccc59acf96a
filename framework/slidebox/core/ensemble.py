"""One model for several classes, or for several shapes of one."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from attrs import frozen

from slidebox.core.boxes import best_first
from slidebox.core.detections import Detections
from slidebox.core.detector import Detector, detect_together
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError


@frozen(eq=False, kw_only=True)
class Ensemble(Detector):
    """Several detectors as one. The fields that it inherits are those of the first member.

    A score is the margin over the member's own threshold, so that one threshold serves them all.
    """

    members: tuple[Detector, ...]

    @classmethod
    def of(cls, members: Sequence[Detector], threshold: float = 0.0) -> "Ensemble":
        if not members or any(
            isinstance(member, Ensemble) or member.pipeline.scanner.dimensions != 2
            for member in members
        ):
            raise SlideboxError("An ensemble is made of one or more single 2D detectors.")
        first = members[0]
        return cls(
            pipeline=first.pipeline,
            projection=first.projection,
            scorer=first.scorer,
            label=first.label,
            experiment=first.experiment,
            threshold=threshold,
            members=tuple(members),
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(member.label for member in self.members))

    @property
    def score_floor(self) -> float:
        return min(self.threshold, *(each.score_floor - each.threshold for each in self.members))

    def single(self) -> Detector:
        if len(self.members) > 1:
            raise SlideboxError(
                "This model has several detectors. Save one of its `members` alone."
            )
        return self.members[0]

    def only(self, label: str) -> "Ensemble":
        """The members that find one class."""
        return Ensemble.of([each for each in self.members if each.label == label], self.threshold)

    def detect(
        self,
        image: Any,
        threshold: float | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threads: int | None = None,
    ) -> Detections:
        """As `Detector.detect`. The shapes of one class suppress each other, and classes do not."""
        margin = self.threshold if threshold is None else threshold
        image, found = self.pipeline.scanner.decoded(image), dict[Detector, Detections]()
        for group in self._scans():
            # Under its floor a member's scores mean nothing, though another's may.
            cuts = [max(each.threshold + margin, each.score_floor) for each in group]
            results = detect_together(group, cuts, image, min_size, max_size, threads)
            found.update(zip(group, results, strict=True))
        boxes, scores, labels = [], [], []
        for label in self.labels:
            own = [member for member in self.members if member.label == label]
            hits = (
                np.vstack([found[member].boxes for member in own]),
                np.concatenate([found[member].scores - member.threshold for member in own]),
            )
            kept = own[0].pipeline.suppressor.suppress(*hits) if len(own) > 1 else hits
            boxes.append(kept[0])
            scores.append(kept[1])
            labels += [label] * len(kept[1])
        everything = Detections(np.vstack(boxes), np.concatenate(scores), labels)
        return everything[best_first(everything.boxes, everything.scores)]

    def _scans(self) -> list[list[Detector]]:
        """The members, grouped by the features that they read."""
        keys = [
            (p.window, p.descriptor, p.scanner) for p in (each.pipeline for each in self.members)
        ]
        groups: dict[int, list[Detector]] = {}
        for key, member in zip(keys, self.members, strict=True):
            groups.setdefault(keys.index(key), []).append(member)  # a plugin may not be hashable
        return list(groups.values())

    def scan(self, *arguments: Any, **options: Any) -> tuple[Boxes, Array]:
        raise SlideboxError("This model has several detectors. Scan with one of its `members`.")

    def score_boxes(self, image: Any, boxes: Boxes, mirror: bool = False) -> Array:
        """The best that any member gives each box."""
        margins = [each.score_boxes(image, boxes, mirror) - each.threshold for each in self.members]
        return np.asarray(np.max(margins, axis=0))
