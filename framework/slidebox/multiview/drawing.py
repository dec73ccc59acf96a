"""Volumes, the region and the floor's grid, drawn into every view and beside them on a plan."""

import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from slidebox.boxes.aligned import centres
from slidebox.boxes.captions import GREEN, write_captions
from slidebox.images.decode import viewable
from slidebox.multiview.camera import Camera
from slidebox.multiview.projection import in_frame, outlines
from slidebox.multiview.survey import round_length, with_frame
from slidebox.multiview.views import Rig, Views, read_views
from slidebox.support.arrays import Array, Boxes
from slidebox.support.limits import MAX_PIXELS

HEIGHT, LEAST_PLAN = 360, 540
"""In pixels: of each view in a drawing, and of the plan."""
REGION, GRID, GROUND, INK = "#ffd400", "#ffd40070", "#30343a", "#e8eaed"
LETTERS, MARGIN = 16, 56
PIECES = 48
"""A line of the grid is drawn in so many, which a lens can bend."""


def draw_views(views: Views, boxes: Boxes, colours: Sequence[str] = ()) -> Image.Image:
    """The views and a plan, side by side. A volume has the same number in all of them."""
    frames, cameras = read_views(views)
    colours, floor = colours or [GREEN] * len(boxes), _Floor(views.rig)
    panels = []
    for number, (frame, camera) in enumerate(zip(frames, cameras, strict=True), 1):
        size = max(1, round(HEIGHT * frame.shape[1] / frame.shape[0])), HEIGHT
        panel = viewable(frame).resize(size, Image.Resampling.BILINEAR)
        camera = camera.resized(size)
        shapes = outlines(camera, boxes)
        shapes[~in_frame(camera, shapes, 0.01)] = np.nan
        _lines(panel, camera.project(floor.grid), GRID, 1)
        _lines(panel, camera.project(floor.border), REGION, 2)
        _mark(panel, shapes, colours)
        _write(panel, (6, HEIGHT - 4), f"C{number}", "ld")
        panels.append(panel)

    columns = math.ceil(math.sqrt(len(panels)))
    width, height = max(panel.width for panel in panels), math.ceil(len(panels) / columns) * HEIGHT
    plan = _plan(views.rig, floor, boxes, colours, max(height, LEAST_PLAN))
    sheet = Image.new("RGB", (columns * width + plan.width, plan.height), GROUND)
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % columns * width, index // columns * HEIGHT))
    sheet.paste(plan, (columns * width, 0))
    return sheet


def blank_frame(camera: Camera) -> Array:
    """A grey frame to draw on. It is small if the camera can be scaled to it."""
    width, height = with_frame(camera).size or (640, 480)
    shrink = min(1, 2 * HEIGHT / max(width, height)) if camera.size else 1
    MAX_PIXELS.enforce(width * height * shrink**2, "A frame round the principal point")
    return np.full((math.ceil(height * shrink), math.ceil(width * shrink)), 90, np.uint8)


class _Floor:
    """Lines on the region's floor, as (lines, points, 3). The grid's are at round coordinates."""

    def __init__(self, rig: Rig) -> None:
        self.grid = self.border = np.empty((0, 2, 3))
        self.ticks: list[Array] = [np.empty(0), np.empty(0)]
        if not rig.region:
            return
        self.low, self.high = np.array(rig.region)
        pitch = round_length(float((self.high - self.low)[:2].max() or 1) / 7)
        ends = np.column_stack([self.low, self.high])[:2]
        self.ticks = [
            pitch * np.arange(math.ceil(low / pitch), math.floor(high / pitch) + 1)
            for low, high in ends
        ]
        self.grid, self.border = self._across(self.ticks), self._across(list(ends))

    def _across(self, ticks: Sequence[Array]) -> Array:
        lines = [np.empty((0, PIECES + 1, 3))]
        for axis, values in enumerate(ticks):
            own = np.tile(np.linspace(self.low, self.high, PIECES + 1), (len(values), 1, 1))
            own[..., axis], own[..., 2] = values[:, None], self.low[2]
            lines.append(own)
        return np.vstack(lines)


def _plan(
    rig: Rig, floor: _Floor, boxes: Boxes, colours: Sequence[str], height: int
) -> Image.Image:
    """With a region, its size and scale do not depend on the boxes, as a video needs."""
    eyes = np.array([camera.centre for camera in rig.cameras])
    points = np.vstack([eyes, rig.region or centres(boxes)])[:, :2]
    low, extent = points.min(axis=0), np.ptp(points, axis=0)
    zoom = (height - 2 * MARGIN) / (extent.max() or 1)
    width = max(2 * round(extent[0] * zoom / 2 + 1.5 * MARGIN), height // 2)

    def place(world: Array) -> Array:
        offsets = (world[..., :2] - low - extent / 2) * (zoom, -zoom)
        return np.asarray(offsets + np.array([width + MARGIN / 2, height]) / 2)

    panel = Image.new("RGB", (width, height), GROUND)
    _lines(panel, place(floor.grid), GRID, 1)
    _lines(panel, place(floor.border), REGION, 2)
    across, down = (place(np.column_stack([t, t]))[:, axis] for axis, t in enumerate(floor.ticks))
    _label_ticks(panel, floor, across, down)
    for number, camera in enumerate(rig.cameras, 1):
        _camera(panel, place(camera.centre), camera, f"C{number}")
    _mark(panel, np.sort(place(boxes.reshape(-1, 2, 3)), axis=1).reshape(-1, 4), colours)

    length = round_length(0.3 * width / zoom)
    ImageDraw.Draw(panel).line([12, 18, 12 + length * zoom, 18], INK, 4)
    _write(panel, (20 + length * zoom, 18), f"{length:g}", "lm")
    return panel


def _label_ticks(panel: Image.Image, floor: _Floor, across: Array, down: Array) -> None:
    """X along the bottom and Y up the left, as many as have room."""
    pen, font = ImageDraw.Draw(panel), ImageFont.load_default(size=LETTERS - 3)
    xs, ys = ([f"{tick + 0:g}" for tick in ticks] for ticks in floor.ticks)
    room = 8 + max((pen.textlength(text, font) for text in xs), default=0)
    every = math.ceil(room / (across[1] - across[0])) if len(xs) > 1 else 1
    for x, text in zip(across[::every], xs[::every], strict=True):
        pen.text((x, panel.height - 4), text, INK, font, "md")
    for y, text in zip(down, ys, strict=True):
        pen.text((4, y), text, INK, font, "lm")
    pen.text((panel.width - 4, panel.height - 4), "X", INK, font, "rd")
    pen.text((4, MARGIN - 8), "Y", INK, font, "ld")


def _camera(panel: Image.Image, at: Array, camera: Camera, name: str) -> None:
    """A wedge that opens the way it looks."""
    x, y, _ = camera.rotation[2]
    ahead = math.degrees(math.atan2(-y, x))
    ImageDraw.Draw(panel).pieslice([*(at - 20), *(at + 20)], ahead - 25, ahead + 25, INK)
    behind = at - 16 * np.array([x, -y]) / (math.hypot(x, y) or 1)
    _write(panel, (behind[0], behind[1]), name, "mm")


def _lines(panel: Image.Image, lines: Array, colour: str, width: int) -> None:
    pen = ImageDraw.Draw(panel, "RGBA")
    pieces = np.concatenate([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 4)
    for piece in pieces[(np.abs(pieces) < 10 * max(panel.size)).all(axis=1)].tolist():
        pen.line(piece, colour, width)


def _mark(panel: Image.Image, shapes: Boxes, colours: Sequence[str]) -> None:
    numbered = enumerate(zip(shapes, colours, strict=True), 1)
    marks = [(shape, str(n), colour) for n, (shape, colour) in numbered if np.isfinite(shape).all()]
    for shape, _, colour in marks:
        ImageDraw.Draw(panel).rectangle(shape.tolist(), outline=colour, width=2)
    write_captions(panel, marks, LETTERS)


def _write(panel: Image.Image, at: tuple[float, float], text: str, anchor: str) -> None:
    font = ImageFont.load_default(size=LETTERS)
    ImageDraw.Draw(panel).text(at, text, "white", font, anchor, stroke_width=1, stroke_fill="black")
