"""A whole 2D model in each view, and the objects that explain its detections."""

from collections.abc import Sequence
from functools import cached_property
from typing import Literal

import numpy as np
from attrs import evolve, field, frozen

from slidebox import (
    Array,
    Boxes,
    Detections,
    Detector,
    SlideboxError,
    iou,
    parameter,
)
from slidebox.boxes import centres
from slidebox.components import shared_map
from slidebox.multiview import (
    Camera,
    LiftedDetector,
    Lifter,
    Rig,
    Views,
    set_upright,
    with_frame,
)
from slidebox_plugins.lifters.explaining import explain
from slidebox_plugins.lifters.gate import gated
from slidebox_plugins.lifters.sightlines import SEEN, Sightlines
from slidebox_plugins.scanners.volumes.coverage import check_seen, check_units, sampled
from slidebox_plugins.scanners.volumes.search import grid
from slidebox_plugins.scanners.volumes.site import Layout

THRESHOLDS = {"box": 0.65, "sphere": 1.1}
"""One view gives at most 1. That can place an object on the floor, but not one in the air."""
FLOOR = 0.15
MOST_ENLARGED = 2.5
FINE_PLACES = 100_000
"""With more places than this at a quarter of the object's width, the step is half of it."""
WIDEST_SPREAD, LENIENCE, WEAKEST = 1.5, 0.5, -3.0
"""Of 2D scores. The others are in spreads: see `FusedDetector._spread`."""
SAME_BOX = 0.7
"""The IoU from which detections of two classes are one."""
CACHED_RIGS = 4


@frozen(kw_only=True)
class FusedDetections(Lifter):
    """Runs the whole 2D model in each view, and finds the objects that explain its detections.

    A detection supports one object. A view in which a place is hidden by another object, out of
    the frame or too small does not count against it. A score is about how many views detect the
    object.
    """

    name = "fused-detections"

    volume: Literal["box", "sphere"] = parameter("box", "As for sliding-box.")
    step: float | None = parameter(
        None, "Between places; a quarter of the object's width, or half in a large region.", above=0
    )

    def lift(self, model: Detector, rig: Rig, size: Sequence[float]) -> Detector:
        assert rig.region, "`lift` and loading give one"
        layout = Layout(rig, rig.region, (size[0], size[1], size[2]))
        check_units(layout)
        boxes = grid(layout, self._step(layout), self.volume == "box")
        check_seen(boxes, rig.cameras, SEEN, min(2, len(rig.cameras)))
        lifted = FusedDetector(
            lifter=self,
            model=evolve(model, pixel_range=None),
            rig=rig,
            size=layout.size,
            pixel_range=model.pixel_range,
            threshold=THRESHOLDS[self.volume if len(rig.cameras) > 1 else "box"],
            places=boxes,
            standing=self.volume == "box" and size[2] >= 1.5 * max(size[:2]),
        )
        guessed = [with_frame(camera, generous=True) for camera in rig.cameras]
        lifted.sightlines_of(sampled(boxes), guessed)  # refuses an object that is too small
        return lifted

    def self_train(self, lifted: Detector, instants: Sequence[Views], jobs: int | None) -> Detector:
        from slidebox_plugins.lifters.self_training import self_trained

        assert isinstance(lifted, LiftedDetector) and lifted.rig.region
        step = self._step(Layout(lifted.rig, lifted.rig.region, lifted.size))
        return self_trained(lifted, {"volume": self.volume, "step": step}, instants, jobs)

    def _step(self, layout: Layout) -> float:
        if self.step:
            return self.step
        on_ground, half = self.volume == "box", min(layout.size[:2]) / 2
        finer = len(grid(layout, half, on_ground)) * (4 if on_ground else 8)
        return half if finer > FINE_PLACES else half / 2


@frozen(eq=False, kw_only=True, slots=False)
class FusedDetector(LiftedDetector):
    places: Boxes = field(repr=False)
    standing: bool
    _sightlines: dict[tuple[Camera, ...], Sightlines] = field(factory=dict, init=False, repr=False)

    @property
    def score_floor(self) -> float:
        return min(FLOOR, self.threshold)

    def locate(
        self, frames: Sequence[Array], cameras: tuple[Camera, ...], threads: int | None
    ) -> Detections:
        if (sight := self._sightlines.get(cameras)) is None:
            if len(self._sightlines) >= CACHED_RIGS:
                self._sightlines.clear()
            sight = self._sightlines[cameras] = self.sightlines_of(self.places, cameras)

        def detect(view: int) -> Detections:
            if not (lookout := sight.lookouts[view]):
                return Detections(np.empty((0, 4)), [], [])
            (frame,), _ = set_upright([frames[view]], [cameras[view]], [sight.rolls[view]])
            lowest = max(self.model.threshold + WEAKEST * self._spread, self.model.score_floor)
            least, most, region, outlines = lookout
            model = gated(self.model, outlines, self.standing)
            found = model.detect(frame, lowest, least, most, threads=1, region=region).upright()
            return _one_class_each(found) if len(self.labels) > 1 else found

        by_view = shared_map(detect, range(len(frames)), threads)
        flat = Detections.joined(by_view)
        objects = explain(
            centres(sight.boxes) / self.size,
            sight.outlines,
            sight.distances,
            sight.exposure,
            np.column_stack([flat.boxes, self._confidence(flat.scores)]).astype(np.float32),
            np.cumsum([0, *map(len, by_view)]),
            self.standing,
            FLOOR,
        )
        places, _, sources = objects.T.astype(np.int64)
        return Detections(sight.boxes[places], objects[:, 1], flat.labels[sources], self.geometry)

    def sightlines_of(self, boxes: Boxes, cameras: Sequence[Camera]) -> Sightlines:
        least = min(scan.pipeline.window.object[1] for scan in self.model.scans()) / MOST_ENLARGED
        sight = Sightlines.of(boxes, cameras, least)
        if not len(sight.boxes):
            raise SlideboxError(
                f"Nowhere in the region do two views show the object {least:.0f} pixels high, "
                "which the model needs. Check the region and the size against the calibration's "
                "units, or use a model with a smaller window."
            )
        return sight

    @cached_property
    def _spread(self) -> float:
        """A unit for any model's scores, be they margins, probabilities or log-odds.

        The floor is surely background. That of log-odds is too far down to say anything.
        """
        return min(WIDEST_SPREAD, (self.model.threshold - self.model.score_floor) / 4)

    def _confidence(self, scores: Array) -> Array:
        if not self._spread:
            return np.ones(len(scores))
        odds = (scores - self.model.threshold) / self._spread + LENIENCE
        return np.asarray((1 + np.tanh(odds / 2)) / 2)


def _one_class_each(found: Detections) -> Detections:
    """Without the weaker names of a box, which would support a second object."""
    better = np.tril(iou(found.boxes, found.boxes) > SAME_BOX, -1).sum(axis=1)
    return found[np.flatnonzero(better == 0)]
