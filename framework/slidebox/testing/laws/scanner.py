"""Laws of scanners."""

import numpy as np
from hypothesis import strategies as st
from PIL import Image, ImageDraw

from slidebox.boxes.aligned import boxes_around, sizes
from slidebox.boxes.geometry import UPRIGHT
from slidebox.boxes.turned import corners_of, split_turned, turned_boxes
from slidebox.core.scanner import Region, Scanner, Scene, Windows
from slidebox.support.arrays import Array, Boxes, Floats
from slidebox.testing.brightness import Brightness
from slidebox.testing.law import (
    THREAD_REMEDY,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, require_same_rows, run_traced
from slidebox.testing.scenes import FILES_REMEDY, as_file
from slidebox.testing.strategies import images
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.graph import constant
from slidebox.tracing.picture import TracedPicture


def _open(case: Case[Scanner], image: Array) -> Scene:
    adapt = getattr(case.component, "example_input", lambda image: image)
    return case.component.open(adapt(image), case.window, Brightness())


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


def _planted_upright(case: Case[Scanner], zoom: float, shape: Array) -> tuple[Array, Boxes]:
    """An image of `shape` windows. In an oblong one, the object is towards the far end."""
    extent, room = shape * case.window.size, np.multiply(case.window.size, zoom / 2)
    nearest = np.where(shape > shape.min(), extent - room - case.window.size, room)
    centre = case.rng.uniform(nearest, extent - room)
    planted = boxes_around(centre[None], np.multiply(case.window.object, zoom)).round()
    x1, y1, x2, y2 = planted[0].astype(int)
    image = np.zeros(extent[::-1].tolist(), np.uint8)
    image[y1:y2, x1:x2] = 255
    return image, planted


def _patches(case: Case[Scanner], rows: Floats) -> Floats:
    """Rows of `Brightness` as pictures. Those of a row's several views or slices are summed."""
    width, height = case.window.size
    return np.asarray(rows.reshape(len(rows), -1, height // 2, width // 2).sum(axis=1))


def _require_found(case: Case[Scanner], image: Array, planted: Boxes) -> None:
    # The best window is bright on the object and dark around it.
    across, down = (
        np.abs(np.arange(side // 2) * 2 + 0.5 - side / 2) < inner / 2
        for side, inner in zip(case.window.size, case.window.object, strict=True)
    )
    template, geometry = (
        np.where(np.outer(down, across), np.float32(1), -1),
        case.component.geometry,
    )
    # A region at a time: the rows of all angles together would be hundreds of MB.
    scanned = [
        (boxes, np.tensordot(_patches(case, rows), template))
        for boxes, rows in map(_contents, _open(case, image).regions(None, None))
        if len(boxes)
    ]
    require(scanned, f"It scans nothing of an image of {image.shape[::-1]} px.")
    boxes, scores = (np.concatenate(parts) for parts in zip(*scanned, strict=True))
    best = boxes[[np.argmax(scores)]]
    if not geometry.planar:  # the image is each of the slices, so any Z is right
        best, geometry = best[:, [0, 1, 3, 4]], UPRIGHT
    require(
        geometry.overlap(best, planted)[0, 0] > 0.6,
        f"In {image.shape[::-1]} px, the object is at {planted[0].tolist()}, "
        f"but is found at {best[0].round(1).tolist()}.",
    )


@law("Search the whole input, and give the object's box, not the window, as x1 y1 x2 y2.", False)
def planted_object(case: Case[Scanner]) -> None:
    """An object planted in a wide or a tall image is found where it is, at its size."""
    geometry = case.component.geometry
    # A volume's voxels have a known size, so one scale may be all that it needs.
    zoom = case.data.draw(st.sampled_from([1.0, 1.25, 1.5, 2.0] if geometry.planar else [1.0]))
    if geometry.turns:
        _require_found(case, *_planted_turned(case, zoom))
        return
    for shape in np.array([[7, 3], [3, 7]]):
        _require_found(case, *_planted_upright(case, zoom, shape))


@law("In `regions`, leave out the scales at which the object's height is beyond a limit.")
def size_limits(case: Case[Scanner]) -> None:
    """No box is lower than `min_size` or higher than `max_size`."""
    least = case.window.object[1] * case.rng.uniform(0.8, 1.4)
    most = least * case.rng.uniform(1.05, 1.3)
    boxes = _all_boxes(case, _textured(case), least, most)
    # In 3D, the height is along Y or along Z.
    heights = sizes(boxes[:, :4] if case.component.geometry.turns else boxes)[:, 1:]
    within = (heights >= least * 0.999) & (heights <= most * 1.001)
    require(
        within.all(axis=0).any(),
        f"With limits of {least:.1f} and {most:.1f}, "
        f"boxes are {np.unique(heights[~within].round(1))} high.",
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


@law("Pass `mirror` on to `window_rows`, or flip each window from left to right.", varied=False)
def mirror(case: Case[Scanner]) -> None:
    """With `mirror`, `rows` describes each window with its left and right exchanged."""
    width, height = np.multiply(case.window.size, 2)
    ramp = np.add.outer(np.linspace(0, 85, height), np.linspace(0, 170, width)).astype(np.uint8)
    scene = _open(case, ramp)
    if len(boxes := scene.random_boxes(5, case.rng)):
        plain, mirrored = (_patches(case, scene.rows(boxes, each)) for each in (False, True))
        error, change = (np.abs(other - plain[..., ::-1]).mean() for other in (mirrored, plain))
        require(error <= change / 2, "The mirrored windows are not the plain ones, flipped.")


@law("Cut windows out with `window_rows`, which takes any number of boxes, anywhere.", False)
def any_boxes(case: Case[Scanner]) -> None:
    """`rows` takes no boxes at all, and boxes that no scan gives or that pass the edge."""
    scene = _textured(case)
    scanned = _all_boxes(case, scene, None, None)
    ends = np.vstack([scanned[:1], scanned[-1:]]).repeat(4, axis=0)
    moved = case.component.geometry.jitter(ends, 0.4, 0.2, case.rng)
    rows, none = scene.rows(moved), scene.rows(moved[:0])
    require(len(rows) == len(moved), f"{len(moved)} boxes give {len(rows)} rows.")
    require(np.isfinite(rows).all(), "The rows have NaN or infinity.")
    require(none.shape == (0, rows.shape[1]), f"No boxes give rows of the shape {none.shape}.")


@law(FILES_REMEDY, varied=False)
def files(case: Case[Scanner]) -> None:
    """An image's file gives the same windows as its pixels, unless it has an `example_input`."""
    if hasattr(case.component, "example_input"):
        return
    width, height = case.window.size
    image = case.data.draw(images((width + 9, height + 6), extremes=False))
    with as_file(image) as path:
        scenes = [case.component.open(each, case.window, Brightness()) for each in (path, image)]
        got, wanted = (scene.rows(_all_boxes(case, scene, None, None)[:4]) for scene in scenes)
    require_same(got, wanted, "From a file and from an array", 0.01)


@law("Draw from the generator that is passed in, and from no other.")
def random_boxes(case: Case[Scanner]) -> None:
    """`random_boxes` gives at most as many boxes as asked for, and the seed decides which."""
    scene, seed = _textured(case), case.rng.integers(99)
    first, second = (scene.random_boxes(7, np.random.default_rng(seed)) for _ in range(2))
    fits = first.shape[1:] == (len(case.component.geometry.columns),) and len(first) <= 7
    require(fits, f"Asked for 7 boxes, it gives the shape {first.shape}.")
    require_same(second, first, "Two draws from one seed", tolerance=0)
    if len(_all_boxes(case, scene, None, None)) > 50:
        other = scene.random_boxes(7, np.random.default_rng(seed + 1))
        require(not np.array_equal(other, first), f"Two seeds give the same {len(first)} boxes.")


@law(THREAD_REMEDY)
def threads(case: Case[Scanner]) -> None:
    """Regions can run in any order, on any thread."""
    if regions := _textured(case).regions(None, None)[:4]:
        require_thread_safe(lambda region: np.hstack(_contents(region)), regions)


@law(EXPORT_REMEDY, varied=False)
def onnx(case: Case[Scanner]) -> None:
    """If it has `to_onnx`, the graph looks at the same windows."""
    descriptor, (width, height) = Brightness(), case.window.size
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


LAWS = (
    planted_object,
    size_limits,
    too_small,
    training_row,
    mirror,
    any_boxes,
    files,
    random_boxes,
    threads,
    onnx,
)
