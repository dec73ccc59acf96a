"""A classroom that is drawn by a program, to try the sliding box on heads without a download."""

from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
from attrs import frozen
from PIL import Image, ImageDraw

from slidebox import Array, DataFormat, Sample, SlideboxError, boxes_around, parameter
from slidebox.components import suggest
from slidebox.multiview import Camera, Rig, Views, Volumes, outlines

WIDTH, HEIGHT = 320, 240
HALF_SIDE, CEILING, HEAD = 2.4, 3.0, 0.24
"""In metres. The room is centred on the origin."""
REGION = (-1.2, -1.2, 1.1), (1.2, 1.2, 1.8)
SEEDS = {"train": 1, "test": 2}
FEATURES = (0.38, 0.12, 0.17), (-0.38, 0.12, 0.17), (0.0, -0.5, 0.2)
"""The eyes and the mouth on a unit sphere: sideways, upwards, and their radius."""


@frozen(kw_only=True)
class GeneratedRoom(DataFormat):
    """Four cameras in the corners of a drawn room with people, in the splits train and test."""

    name = "generated-room"
    has_splits = True
    note = (
        "The room is synthetic: heads are painted spheres on plain bodies, among balls of the "
        "same size. The figures show that the method works, and say little about real people."
    )

    instants: int = parameter(40, "How many to make.", at_least=1, at_most=2000)
    people: int = parameter(4, "The most in one instant.", at_least=1, at_most=12)

    def splits(self, path: Path) -> list[str]:
        return list(SEEDS)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        if split not in SEEDS:
            raise SlideboxError(f"generated-room needs a split. {suggest(split or '', SEEDS)}")
        rig = Rig(tuple(map(_camera, range(4))), REGION)
        for index in range(self.instants):
            rng = np.random.default_rng([SEEDS[split], index])
            people = int(rng.integers((self.people + 1) // 2, self.people + 1))
            places = _apart(people + 2, rng)  # the last two are balls on poles
            headings = rng.uniform(-np.pi, np.pi, len(places))
            looks = rng.uniform(size=(len(places), 7))
            frames = [_frame(c, places, headings, looks, people, rng) for c in rig.cameras]
            boxes = boxes_around(places[:people], np.full(3, HEAD))
            name, views = f"room/{split}-{index}", Views(tuple(frames), rig)
            labels, facing = ["head"] * people, headings[:people]
            yield Sample(name, views, boxes, labels, headings=facing, geometry=Volumes(rig))


def _camera(corner: int) -> Camera:
    angle = np.pi / 4 + corner * np.pi / 2
    centre = np.array([3.2 * np.cos(angle), 3.2 * np.sin(angle), 2.5])
    forward = np.subtract((0, 0, 1.25), centre)
    right = np.cross(forward, (0, 0, 1))
    rotation = np.array([right, np.cross(forward, right), forward])
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    return Camera(
        matrix=[[300, 0, WIDTH / 2], [0, 300, HEIGHT / 2], [0, 0, 1]],
        rotation=rotation,
        translation=-rotation @ centre,
        distortion=(-0.08,),
        size=(WIDTH, HEIGHT),
        name=f"corner {corner + 1}",
    )


def _apart(count: int, rng: np.random.Generator) -> Array:
    places: list[Array] = []
    while len(places) < count:
        place = rng.uniform(*REGION)
        if all(np.linalg.norm((place - other)[:2]) > 0.45 for other in places):
            places.append(place)
    return np.array(places)


@cache
def _empty_room(camera: Camera) -> tuple[Array, Array]:
    """Each pixel's ray, and the walls and floor, which are papered with photos."""
    from skimage import data

    pixels = np.stack(np.meshgrid(np.arange(WIDTH), np.arange(HEIGHT)), axis=-1) + 0.5
    rays = camera.rays(pixels.reshape(-1, 2))
    ends = np.where(rays > 0, (HALF_SIDE, HALF_SIDE, CEILING), (-HALF_SIDE, -HALF_SIDE, 0))
    with np.errstate(divide="ignore"):
        lengths = np.abs((ends - camera.centre) / rays)
    points, walls = camera.centre + lengths.min(axis=1)[:, None] * rays, lengths.argmin(axis=1)
    room = np.empty((len(rays), 3))
    papers = (data.coffee(), [2, 1]), (data.rocket(), [2, 0]), (data.gravel(), [0, 1])
    for wall, (photo, axes) in enumerate(papers):
        y, x = ((-110 * points[walls == wall][:, axes]).astype(int) % photo.shape[:2]).T
        room[walls == wall] = np.atleast_3d(photo)[y, x]
    return rays.reshape(HEIGHT, WIDTH, 3), room.reshape(HEIGHT, WIDTH, 3).astype(np.uint8)


def _frame(
    camera: Camera,
    places: Array,
    headings: Array,
    looks: Array,
    people: int,
    rng: np.random.Generator,
) -> Array:
    rays, room = _empty_room(camera)
    image = Image.fromarray(room)
    for index in np.argsort(-np.linalg.norm((places - camera.centre)[:, :2], axis=1)):
        place, look, person = places[index], looks[index], index < people
        # The body or the pole, as overlapping balls from the floor up.
        width = 0.36 if person else 0.05
        heights = np.arange(0.1, place[2] - (HEAD + width) / 2 + 0.02, width / 4)
        column = np.column_stack([np.tile(place[:2], (len(heights), 1)), heights])
        for shape in outlines(camera, boxes_around(column, np.full(3, width))):
            if np.isfinite(shape).all():
                colour = tuple((30 + 170 * look[:3]).astype(int).tolist())
                ImageDraw.Draw(image).ellipse(shape.tolist(), colour)

        (shape,) = outlines(camera, boxes_around(place[None], np.full(3, HEAD)))
        x1, y1, x2, y2 = np.clip(shape + np.array([-1, -1, 2, 2]), 0, [WIDTH, HEIGHT] * 2).astype(
            int
        )
        if x1 < x2 and y1 < y2:
            eye = (camera.centre - place) / (HEAD / 2)
            ball = _ball(eye, rays[y1:y2, x1:x2], headings[index] if person else None, look)
            image.paste(ball, (x1, y1), ball)
    noisy = np.asarray(image) * rng.uniform(0.8, 1.1) + rng.normal(0, 3, (HEIGHT, WIDTH, 1))
    return np.asarray(noisy.clip(0, 255), np.uint8)


def _ball(eye: Array, rays: Array, heading: float | None, look: Array) -> Image.Image:
    """A unit sphere seen from `eye`: a head, or without a heading a plain ball."""
    along = -rays @ eye
    depth = 1 - (eye @ eye - along**2)
    normals = eye + (along - np.sqrt(depth.clip(min=0)))[..., None] * rays
    colours = np.zeros_like(normals) + np.multiply((225, 175, 145), 0.55 + 0.45 * look[3])
    up = normals[..., 2]
    if heading is not None:
        cos, sin = np.cos(heading), np.sin(heading)
        front, side = normals @ (cos, sin, 0), normals @ (-sin, cos, 0)
        for across, height, radius in FEATURES:
            colours[(front > 0) & (np.hypot(side - across, 1.5 * (up - height)) < radius)] = 40
        strands = 1 + 0.3 * np.sin(14 * np.arctan2(side, front) + 6 * look[4])
        hair = up - 0.6 * front > 0.05 + 0.2 * look[5]
        colours[hair] = np.multiply((70, 50, 35), 0.4 + 1.2 * look[6]) * strands[hair, None]
    shaded = colours * (0.8 + 0.2 * up[..., None])
    return Image.fromarray(np.dstack([shaded, 255 * (6 * depth).clip(0, 1)]).astype(np.uint8))
