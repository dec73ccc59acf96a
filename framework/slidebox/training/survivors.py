"""A later stage's view of a training image: only the boxes that the scan passes on."""

from collections.abc import Sequence

import numpy as np
from attrs import frozen

from slidebox.core.features import Rows
from slidebox.core.scanner import Region, Scene, Windows
from slidebox.support.arrays import Boxes, Floats

BATCH = 512


@frozen(eq=False)
class Survivors(Scene):
    scene: Scene
    boxes: Boxes

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        def region(boxes: Boxes) -> Region:
            return lambda: Windows(Rows(self.rows(boxes)), lambda indices: boxes[indices])

        return [region(self.boxes[at : at + BATCH]) for at in range(0, len(self.boxes), BATCH)]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        return self.scene.rows(boxes, mirror)

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        """Made up with other places where there are too few."""
        own = rng.permutation(self.boxes)[:count]
        return np.vstack([own, self.scene.random_boxes(count - len(own), rng)])
