"""Volumes and the region, drawn into every view and from above."""

import itertools
import math
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw

from slidebox.boxes.aligned import centres
from slidebox.images.decode import viewable
from slidebox.multiview.camera import Camera
from slidebox.multiview.projection import in_frame, outlines
from slidebox.multiview.views import Views, read_views
from slidebox.support.arrays import Array, Boxes

HEIGHT = 288
"""Of each view in a drawing."""
REGION, OBJECT = "#ffd400", "#00c853"


def draw_views(views: Views, boxes: Boxes, colours: Sequence[str] = ()) -> Image.Image:
    """The views and a plan, side by side. A volume has the same number in all of them."""
    frames, cameras = read_views(views)
    colours, edges = colours or [OBJECT] * len(boxes), _edges(views)
    panels = []
    for number, (frame, camera) in enumerate(zip(frames, cameras, strict=True), 1):
        size = max(1, round(HEIGHT * frame.shape[1] / frame.shape[0])), HEIGHT
        panel, camera = viewable(frame).resize(size), camera.resized(size)
        shapes = outlines(camera, boxes)
        shapes[~in_frame(camera, shapes, 0.01)] = np.nan
        _mark(panel, camera.project(edges), shapes, colours, f"view {number}")
        panels.append(panel)
    panels.append(_from_above(cameras, edges, boxes, colours))

    columns = math.ceil(math.sqrt(len(panels)))
    width = max(panel.width for panel in panels)
    sheet = Image.new("RGB", (columns * width, math.ceil(len(panels) / columns) * HEIGHT), "white")
    for index, panel in enumerate(panels):
        sheet.paste(panel, (index % columns * width, index // columns * HEIGHT))
    return sheet


def _edges(views: Views) -> Array:
    """(lines, points, 3): a grid on the region's floor, in short pieces that a lens can bend."""
    if not views.rig.region:
        return np.empty((0, 2, 3))
    low, high = np.array(views.rig.region)
    along, lines = np.linspace(0, 1, 41), []
    for at, order in itertools.product(np.linspace(0, 1, 5), ([0, 1, 2], [1, 0, 2])):
        lines.append(np.column_stack([along, 0 * along + at, 0 * along])[:, order])
    return np.asarray(low + (high - low) * np.array(lines))


def _mark(
    panel: Image.Image, lines: Array, shapes: Boxes, colours: Sequence[str], title: str
) -> None:
    pen = ImageDraw.Draw(panel)
    for piece in np.concatenate([lines[:, :-1], lines[:, 1:]], axis=2).reshape(-1, 4):
        if (np.abs(piece) < 10 * HEIGHT).all():
            pen.line(piece.tolist(), REGION)
    for number, (shape, colour) in enumerate(zip(shapes, colours, strict=True), 1):
        if np.isfinite(shape).all():
            pen.rectangle(shape.tolist(), outline=colour, width=2)
            corner = max(shape[0], 0), max(shape[1] - 12, 0)
            pen.text(corner, str(number), colour, stroke_width=1, stroke_fill="black")
    pen.text((4, HEIGHT - 14), title, "white", stroke_width=1, stroke_fill="black")


def _from_above(
    cameras: Sequence[Camera], edges: Array, boxes: Boxes, colours: Sequence[str]
) -> Image.Image:
    eyes = np.array([camera.centre for camera in cameras])
    points = np.vstack([eyes, edges.reshape(-1, 3), centres(boxes)])[:, :2]
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    zoom = 0.88 * HEIGHT / (np.ptp(points, axis=0).max() or 1)

    def place(world: Array) -> Array:
        return np.asarray((world[..., :2] - middle) * (zoom, -zoom) + HEIGHT / 2)

    panel = Image.new("RGB", (HEIGHT, HEIGHT), "#30343a")
    shapes = np.sort(place(boxes.reshape(-1, 2, 3)), axis=1).reshape(-1, 4)
    _mark(panel, place(edges), shapes, colours, "from above")
    for number, eye in enumerate(place(eyes), 1):
        ImageDraw.Draw(panel).text(eye.tolist(), f"C{number}", "white", anchor="mm")
    return panel
