"""All of a search that depends only on the rig, and so is worked out once."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import Array, Boxes, Floats, Indices, boxes_around
from slidebox.boxes import centres, sizes
from slidebox.components import MAX_GRID_POINTS, Mask
from slidebox.multiview import Camera, in_frame, outlines
from slidebox_plugins.scanners.volumes.coverage import LEAST_HEIGHT, unseen_error, visible
from slidebox_plugins.scanners.volumes.site import Layout
from slidebox_plugins.scanners.volumes.windows import Ladder, Plan

BATCH = 65_536
"""The most volumes that are scored at once, which bounds memory."""


def grid(layout: Layout, step: float, on_ground: bool) -> Boxes:
    """Volumes `step` apart, centred in the region. Upright ones stand on its floor."""
    (low, high), size = np.array(layout.region, np.float64), np.array(layout.size)
    if on_ground:
        low[2] = high[2] = low[2] + size[2] / 2
    counts = np.maximum(np.floor((high - low) / step + 1e-6), 0) + 1
    MAX_GRID_POINTS.enforce(counts.prod(), f"The region at a step of {step:g}")
    axes = [(np.arange(count) - (count - 1) / 2) * step for count in counts]
    offsets = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)
    return boxes_around((low + high) / 2 + offsets, size)


@frozen(eq=False)
class Sight:
    """Where some volumes are in one view."""

    places: Indices
    seen: Mask

    @classmethod
    def of(cls, camera: Camera | None, boxes: Boxes, ladder: Ladder, share: float) -> Sight:
        """Without a camera, the view is masked."""
        places, seen = np.zeros((len(boxes), 3), np.int64), np.zeros(len(boxes), np.bool_)
        if camera:
            shapes = outlines(camera, boxes)
            seen = visible(camera, shapes, share)
            places[seen] = ladder.snap(shapes[seen])
        return cls(places, seen)


@frozen(eq=False)
class Search:
    """The volumes that enough views see."""

    ladder: Ladder
    scored: Sequence[Camera | None]
    """The camera of each view in a row, unless it is masked."""
    boxes: Boxes
    sights: list[Sight]
    heights: list[tuple[float, float] | None]
    """The least and greatest height of an outline in each camera of the rig, for the focus."""

    @classmethod
    def of(
        cls,
        boxes: Boxes,
        cameras: Sequence[Camera],
        scored: Sequence[Camera | None],
        ladder: Ladder,
        share: float,
        min_views: int,
    ) -> Search:
        sights = [Sight.of(camera, boxes, ladder, share) for camera in scored]
        counts = np.sum([sight.seen for sight in sights], axis=0)
        if not (kept := counts >= min_views).any():
            raise unseen_error(boxes, [camera for camera in scored if camera], share, min_views)
        sights = [Sight(sight.places[kept], sight.seen[kept]) for sight in sights]
        some = boxes[kept][:: max(1, int(kept.sum()) // 2000)]
        return cls(ladder, scored, boxes[kept], sights, [_heights(c, some, share) for c in cameras])

    @cached_property
    def whole(self) -> list[tuple[Boxes, list[Plan]]]:
        return self.batches(np.arange(len(self.boxes)))

    def batches(self, chosen: Indices) -> list[tuple[Boxes, list[Plan]]]:
        parts = (chosen[start : start + BATCH] for start in range(0, len(chosen), BATCH))
        return [
            (self.boxes[p], [Plan.of(self.ladder, s.places[p], s.seen[p]) for s in self.sights])
            for p in parts
        ]

    def near(self, points: Array, reach: float) -> Indices:
        """The volumes within `reach` of their own size of any point."""
        found = self._tree.query_ball_point(points / sizes(self.boxes[:1]), reach)
        return np.unique(np.concatenate([[], *found])).astype(np.int64)

    def nearest(self, boxes: Boxes) -> Indices:
        """The volume that is nearest to each of these."""
        return np.asarray(self._tree.query(centres(boxes) / sizes(self.boxes[:1]))[1], np.int64)

    @cached_property
    def projections(self) -> tuple[Floats, Floats, Floats]:
        """(volumes, views): outlines, their shares in the frame, and distances. Zeros if unseen."""
        table = np.zeros((len(self.boxes), len(self.scored), 6), np.float32)
        for view, (camera, sight) in enumerate(zip(self.scored, self.sights, strict=True)):
            if camera:
                shapes = outlines(camera, boxes := self.boxes[sight.seen])
                distances = np.linalg.norm(centres(boxes) - camera.centre, axis=1)
                columns = shapes, camera.share_in_frame(shapes), distances
                table[sight.seen, view] = np.column_stack(columns)
        return table[..., :4].copy(), table[..., 4].copy(), table[..., 5].copy()

    @cached_property
    def _tree(self) -> Any:
        from scipy.spatial import KDTree

        return KDTree(centres(self.boxes) / sizes(self.boxes[:1]))


def _heights(camera: Camera, boxes: Boxes, share: float) -> tuple[float, float] | None:
    shapes = outlines(camera, boxes)
    heights = sizes(shapes[in_frame(camera, shapes, share)])[:, 1].clip(min=2 * LEAST_HEIGHT)
    return (0.9 * float(heights.min()), 1.1 * float(heights.max())) if len(heights) else None
