"""A scan over angles: any upright scanner, on turned views of the image."""

import math
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from attrs import evolve, frozen

from slidebox.boxes.aligned import boxes_around, centres, sizes
from slidebox.boxes.geometry import UPRIGHT, Turned
from slidebox.boxes.turned import rotate, split_turned, turned_boxes, wrap_angles
from slidebox.core.component import ParameterError, parameter, under_key
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Shape
from slidebox.core.mosaic import Mosaic
from slidebox.core.pipeline import Pipeline
from slidebox.core.scanner import Region, Scanner, Scene, Windows
from slidebox.core.window import Window
from slidebox.images.decode import read_image
from slidebox.images.picture import Picture, TurnedImage
from slidebox.support.arrays import Array, Boxes, Floats
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.picture import TracedPicture
from slidebox.tracing.turned import TracedMosaic

BATCH, CANDIDATES = 256, 100


@frozen(kw_only=True)
class TurningScanner(Scanner):
    """Runs an upright scanner at a few angles."""

    name = "turning"

    scanner: Scanner = parameter(help="Searches the image at each angle.")
    degrees: float = parameter(180.0, "How far each way.", at_least=0, at_most=180)
    step: float = parameter(30.0, "The most degrees between angles.", at_least=1, at_most=180)
    symmetry: int = parameter(
        1, "How often an object looks the same in a whole turn.", at_least=1, at_most=12
    )
    candidates: int = parameter(
        CANDIDATES,
        "How many doubtful boxes the stages get in 640x480 pixels; more in larger images.",
        at_least=1,
        at_most=10_000,
    )

    @property
    def geometry(self) -> Turned:
        return Turned(360 / self.symmetry, self.step / 2)

    @property
    def angles(self) -> Array:
        """They include 0, and each serves half a step to either side."""
        period = self.geometry.period
        if 2 * self.degrees >= period:
            count = math.ceil(period / self.step)
            return wrap_angles(np.arange(count) * period / count, period)
        each_way = math.ceil(self.degrees / self.step - 0.5)
        return np.arange(-each_way, each_way + 1) * self.degrees / (each_way + 0.5)

    def check(self, pipeline: Pipeline) -> None:
        if self.scanner.geometry != UPRIGHT:
            raise ParameterError("scanner", "must give upright boxes in a single image.")
        with under_key("scanner"):
            self.scanner.check(pipeline)

    def row_shape(self, shape: Shape) -> Shape:
        return self.scanner.row_shape(shape)

    def decoded(self, source: Any) -> Any:
        return read_image(source)

    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        pixels = read_image(image)
        picture, size = cache(partial(Picture, pixels)), (pixels.shape[1], len(pixels))
        views = {angle: TurnedImage(pixels, picture, size, angle) for angle in self.angles.tolist()}
        upright = partial(self.scanner.open, window=window, descriptor=descriptor)
        scene = cache(lambda angle: upright(views[angle] if angle else pixels))
        reach = np.add(window.size, 2 * descriptor.margin + descriptor.step + 4)
        return _TurningScene(picture(descriptor.uses_colour), views, scene, upright, window, reach)

    def to_onnx(
        self,
        picture: TracedPicture,
        window: Window,
        descriptor: Descriptor,
        hits_in: Callable[[Windows], TracedDetections],
    ) -> list[TracedDetections]:
        parts, size = [], (picture.width, picture.height)
        blank = np.zeros(size[::-1], np.uint8)  # a view of it has the same geometry
        for angle in self.angles.tolist():
            view = TurnedImage.of(blank, angle)
            seen = picture.turned(view) if angle else picture
            for hits in self.scanner.to_onnx(seen, window, descriptor, hits_in):
                offsets = rotate(centres(hits.boxes) - np.divide(view.size, 2), angle)
                boxes = turned_boxes(offsets + np.divide(size, 2), sizes(hits.boxes), angle)
                parts.append(evolve(hits, boxes=boxes))
        return parts

    def rows_to_onnx(
        self, picture: TracedPicture, window: Window, descriptor: Descriptor, boxes: Boxes
    ) -> Floats:
        mosaic = TracedMosaic(picture, boxes, window.zooms(boxes[:, :4]))
        return self.scanner.rows_to_onnx(mosaic, window, descriptor, mosaic.boxes)


@frozen(eq=False)
class _TurningScene(Scene):
    picture: Picture
    views: dict[float, TurnedImage]
    scene: Callable[[float], Scene]
    """The upright scanner's, at one of the angles."""
    open_upright: Callable[[Any], Scene]
    window: Window
    reach: Array
    """The pixels that the features of a window need."""

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        angles = self._fitting(min_size, max_size)
        return self._at(angles, lambda scene: scene.regions(min_size, max_size))

    def packed_regions(
        self, min_size: float | None, max_size: float | None, threads: int
    ) -> Sequence[Region]:
        angles = self._fitting(min_size, max_size)  # which the threads share
        return self._at(angles, lambda scene: scene.packed_regions(min_size, max_size, 1))

    def _at(
        self, angles: Sequence[float], regions: Callable[[Scene], Sequence[Region]]
    ) -> Sequence[Region]:
        def turned(angle: float, region: Region) -> Windows:
            windows = region()
            return Windows(
                windows.features, lambda chosen: self._turned(windows.boxes(chosen), angle)
            )

        return [
            partial(turned, angle, region)
            for angle in angles
            for region in regions(self.scene(angle))
        ]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        middles, sides, angles = split_turned(boxes)
        if not len(boxes):
            return self.open_upright(np.zeros((1, 1), np.uint8)).rows(boxes[:, :4])
        parts, scanned = [], np.isin(angles, list(self.views))
        for angle in np.unique(angles[scanned]).tolist():  # just as the scan sees them
            own = np.flatnonzero(angles == angle)
            seen = boxes_around(self.views[angle].from_source(middles[own]), sides[own])
            parts.append((own, self.scene(angle).rows(seen, mirror)))
        others = np.flatnonzero(~scanned)
        for own in (others[start : start + BATCH] for start in range(0, len(others), BATCH)):
            steps, extents = self.window.zooms(boxes[own, :4]), np.tile(self.reach, (len(own), 1))
            mosaic = Mosaic.of(self.picture, boxes[own], steps, extents)
            parts.append((own, self.open_upright(mosaic.image).rows(mosaic.boxes, mirror)))
        order, rows = map(np.concatenate, zip(*parts, strict=True))
        return np.asarray(rows[order.argsort()])

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        parts = [
            self._turned(self.scene(angle).random_boxes(count, rng), angle)
            for angle in self._fitting(None, None)
        ]
        boxes = np.vstack([np.empty((0, 5)), *parts])
        return rng.permutation(boxes[are_inside(boxes, self.picture.width, self.picture.height)])[
            :count
        ]

    def _fitting(self, min_size: float | None, max_size: float | None) -> list[float]:
        """The angles. A strip that is too thin for a window has none, though its views are wide."""
        narrow = min(self.picture.width, self.picture.height) < min(self.window.size)
        square = (angle for angle in (0.0, 90.0) if angle in self.views)
        if narrow and not any(self.scene(angle).regions(min_size, max_size) for angle in square):
            return []
        return list(self.views)

    def _turned(self, boxes: Boxes, angle: float) -> Boxes:
        return turned_boxes(self.views[angle].to_source(centres(boxes)), sizes(boxes), angle)


def are_inside(boxes: Boxes, width: int, height: int) -> Array:
    """Whether each turned box has its middle in the image, and not in a corner of a view."""
    middles = split_turned(boxes)[0]
    inside: Array = np.all((middles >= 0) & (middles <= (width, height)), axis=1)
    return inside
