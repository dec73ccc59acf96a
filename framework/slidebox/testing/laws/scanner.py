"""Laws of scanners."""

import numpy as np
from attrs import frozen
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from slidebox.boxes.aligned import boxes_around, sizes
from slidebox.boxes.turned import corners_of, split_turned, turned_boxes
from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.grid import Grid
from slidebox.core.scanner import Region, Scanner, Scene, Windows
from slidebox.core.traced_grid import TracedGrid
from slidebox.core.window import Lattice, Window
from slidebox.support.arrays import Array, Boxes, Floats, Planes
from slidebox.testing.law import (
    THREAD_REMEDY,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, require_same_rows, run_traced
from slidebox.testing.strategies import images
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.graph import constant
from slidebox.tracing.picture import TracedPicture


@frozen
class _Brightness(Descriptor):
    """Plain enough that a fault is the scanner's, but with a step and a margin to respect."""

    name = "brightness"
    step, margin, uses_colour = 2, 3, False

    def length(self, window: Window) -> int:
        return (window.size[0] // 2) * (window.size[1] // 2)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        size, wanted = image.shape[:0:-1], lattice.extent(self.margin)
        require(size == wanted, f"The descriptor got {size} px, not lattice.extent(margin).")
        span = lattice.window.size[0] // 2, lattice.window.size[1] // 2
        return Grid(image[:1, 3:-3:2, 3:-3:2].astype(np.float32), 2, span, lattice)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        span = lattice.window.size[0] // 2, lattice.window.size[1] // 2
        return TracedGrid(images[:, :1, 3:-3:2, 3:-3:2], 2, span, lattice)


def _open(case: Case[Scanner], image: Array) -> Scene:
    adapt = getattr(case.component, "example_input", lambda image: image)
    return case.component.open(adapt(image), case.window, _Brightness())


def _textured(case: Case[Scanner]) -> Scene:
    width, height = case.window.size
    return _open(case, case.data.draw(images((2 * width + 5, 2 * height + 3), extremes=False)))


def _contents(region: Region) -> tuple[Boxes, Floats]:
    windows = region()
    return windows.boxes(np.arange(len(windows.features))), windows.features.matrix()


def _all_boxes(case: Case[Scanner], scene: Scene, *limits: float | None) -> Boxes:
    scanned = (region() for region in scene.regions(*limits))
    boxes = [windows.boxes(np.arange(len(windows.features))) for windows in scanned]
    return np.vstack([case.component.geometry.empty(), *boxes])


def _planted_turned(case: Case[Scanner], zoom: float) -> tuple[Array, Boxes]:
    """An image with the object at one of the angles that the scanner tries, and its box."""
    side = 3 * max(case.window.size)
    canvas = Image.new("L", (side, side))
    angles = split_turned(_all_boxes(case, _open(case, np.asarray(canvas)), None, None))[2]
    require(len(angles), f"It scans nothing of an image of {side}x{side} px.")
    middle, size = (
        side * case.rng.uniform(0.45, 0.55, (1, 2)),
        np.multiply(case.window.object, zoom),
    )
    planted = turned_boxes(middle, size, case.rng.choice(np.unique(angles)))
    ImageDraw.Draw(canvas).polygon(corners_of(planted).ravel().tolist(), 255)
    return np.asarray(canvas), planted


@law("Give the box of the object, not the window, in the input's pixels, as x1 y1 x2 y2.", False)
def planted_object(case: Case[Scanner]) -> None:
    """An object planted in an image is found where it is, at its size."""
    window, zoom = case.window, case.data.draw(st.sampled_from([1.0, 1.25, 1.5, 2.0]))
    extent, room = np.multiply(window.size, 3), np.multiply(window.size, zoom / 2)
    centre = case.rng.uniform(room, extent - room)
    planted = boxes_around(centre[None], np.multiply(window.object, zoom)).round()
    x1, y1, x2, y2 = planted[0].astype(int)
    image = np.zeros(extent[::-1], np.uint8)
    image[y1:y2, x1:x2] = 255
    geometry = case.component.geometry
    if geometry.turns:
        image, planted = _planted_turned(case, zoom)

    # The best window is bright on the object and dark around it.
    across, down = (
        np.abs(np.arange(side // 2) * 2 + 0.5 - side / 2) < inner / 2
        for side, inner in zip(window.size, window.object, strict=True)
    )
    template = np.where(np.outer(down, across), 1, -1).reshape(-1)
    scanned = [_contents(region) for region in _open(case, image).regions(None, None)]
    require(scanned, f"It scans nothing of an image of {extent.tolist()} px.")
    boxes, rows = (np.vstack(parts) for parts in zip(*scanned, strict=True))
    best = boxes[[np.argmax(rows @ template)]]
    require(
        geometry.overlap(best, planted)[0, 0] > 0.6,
        f"The object is at {planted[0].tolist()}, but is found at {best[0].round(1).tolist()}.",
    )


@law("In `regions`, leave out the scales at which the object's height is beyond a limit.")
def size_limits(case: Case[Scanner]) -> None:
    """No box is lower than `min_size` or higher than `max_size`."""
    least = case.window.object[1] * case.rng.uniform(0.8, 1.4)
    most = least * case.rng.uniform(1.05, 1.3)
    boxes = _all_boxes(case, _textured(case), least, most)
    heights = sizes(boxes[:, :4] if case.component.geometry.turns else boxes)[:, -1]
    beyond = heights[(heights < least * 0.999) | (heights > most * 1.001)]
    require(
        not len(beyond),
        f"With limits of {least:.1f} and {most:.1f}, boxes are {np.unique(beyond.round(1))} high.",
    )


@law("Return no regions and no random boxes when no window fits.", varied=False)
def too_small(case: Case[Scanner]) -> None:
    """An image much smaller than the window gives no windows, and no error."""
    width, height = case.window.size
    for shape in ((1, 1), (height // 2, width // 2), (1, 3 * width), (3 * height, 1)):
        scene = _open(case, np.zeros(shape, np.uint8))
        count = len(_all_boxes(case, scene, None, None)) + len(scene.random_boxes(3, case.rng))
        require(not count, f"An image of {shape[1]}x{shape[0]} px gives {count} windows.")


@law("Sample both with `Picture.sample`, as `window_rows` does, and mind the descriptor's margin.")
def training_row(case: Case[Scanner]) -> None:
    """`rows` of a box that the scan gave equals the scan's features for that box."""
    scene = _textured(case)
    regions = scene.regions(None, None)
    for index in case.rng.permutation(len(regions))[:4]:
        boxes, rows = _contents(regions[index])
        picked = case.rng.permutation(len(boxes))[:4]
        # Resampling may round a pixel either way.
        require_same(scene.rows(boxes[picked]), rows[picked], "Cut out and scanned", 0.01)


@law("Draw from the generator that is passed in, and from no other.")
def random_boxes(case: Case[Scanner]) -> None:
    """`random_boxes` gives at most as many boxes as asked for, the same for the same seed."""
    scene, seed = _textured(case), case.rng.integers(99)
    first, second = (scene.random_boxes(7, np.random.default_rng(seed)) for _ in range(2))
    fits = first.shape[1:] == (len(case.component.geometry.columns),) and len(first) <= 7
    require(fits, f"Asked for 7 boxes, it gives the shape {first.shape}.")
    require_same(second, first, "Two draws from one seed", tolerance=0)


@law(THREAD_REMEDY)
def threads(case: Case[Scanner]) -> None:
    """Regions can run in any order, on any thread."""
    if regions := _textured(case).regions(None, None)[:4]:
        require_thread_safe(lambda region: np.hstack(_contents(region)), regions)


@law(EXPORT_REMEDY, varied=False)
def onnx(case: Case[Scanner]) -> None:
    """If it has `to_onnx`, the graph looks at the same windows."""
    descriptor, (width, height) = _Brightness(), case.window.size
    image = case.data.draw(images((width + 9, height + 6), colour=True, extremes=False))
    weights = case.rng.dirichlet(np.ones(descriptor.length(case.window))).astype(np.float32)

    def every(windows: Windows) -> TracedDetections:
        boxes = windows.boxes(constant(np.arange(len(windows.features))))
        return TracedDetections.of(boxes, windows.features.dot(weights))

    def scan(image: Array) -> tuple[Array, ...]:
        parts = case.component.to_onnx(TracedPicture.of(image), case.window, descriptor, every)
        return TracedDetections.joined(parts).columns[:2] if parts else ()

    regions = _open(case, image).regions(None, None)
    if regions and (traced := run_traced(scan, image)):
        wanted = [np.column_stack([b, rows @ weights]) for b, rows in map(_contents, regions)]
        require_same_rows(np.column_stack(traced), np.vstack(wanted), 0.5)


LAWS = planted_object, size_limits, too_small, training_row, random_boxes, threads, onnx
