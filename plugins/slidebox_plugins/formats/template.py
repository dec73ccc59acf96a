"""One crop of an object, as all that there is to learn from."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from attrs import frozen
from PIL import Image

from slidebox import DataFormat, Sample, SlideboxError, iou
from slidebox.images import image_size, measure_range, viewable, with_range
from slidebox_plugins.formats.common.composing import backdrop, paste

PHOTOS = "coffee", "brick", "rocket", "grass", "page", "immunohistochemistry", "gravel", "text"
SCENES, PLACES = 16, 6
LEAST_SIDE, LONGEST_SIDE = 8, 512
SURROUND = 0.15
"""The crop's edge is carried on for this share of its sides, and fades out there."""


@frozen(kw_only=True)
class Template(DataFormat):
    """One image that shows the object alone. It is pasted onto photos that scikit-image ships.

    So are scrambled copies, as background: they have its colours and texture but not its shape.
    The class is the file's name. Only `slidebox train` recognises it.
    """

    name = "template"
    made_up = True
    note = "The scenes are composed from one crop. The figures say nothing about real photos."

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            return path.is_file() and bool(image_size(path))
        except SlideboxError:
            return False

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        from skimage import data

        deep = measure_range([path])
        crop, rng = viewable(with_range(path, deep)), np.random.default_rng(0)
        crop.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        if min(crop.size) < LEAST_SIDE:
            raise SlideboxError(f"{path} is too small: a side is under {LEAST_SIDE} px.")
        pixels = np.asarray(crop)
        if (pixels == pixels[0, 0]).all():
            raise SlideboxError(f"{path} has one colour, and so shows no object.")
        edge = np.median(np.vstack([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]]), axis=0)
        width, height = np.maximum(np.multiply(crop.size, 3), 240).tolist()
        plain = Image.new("RGB", (width, height), tuple(edge.astype(int).tolist()))
        for index in range(SCENES):
            photo = Image.fromarray(getattr(data, PHOTOS[index % len(PHOTOS)])()).convert("RGB")
            # The crop's edge is all that is known of what the object usually lies on.
            scene = Image.blend(backdrop(photo, plain.size, rng), plain, index / SCENES)
            boxes = _compose(scene, crop, rng)
            image = np.asarray(scene.convert("L") if (pixels == pixels[..., :1]).all() else scene)
            if deep:  # back in the crop's units, which a model's range is in
                image = np.interp(image, (0, 255), (deep.low, deep.high)).astype(deep.dtype)
            yield Sample(f"{path.name}#{index}", image, boxes, [path.stem] * len(boxes))


def _compose(scene: Image.Image, crop: Image.Image, rng: np.random.Generator) -> list[list[int]]:
    taken, boxes = np.empty((0, 4)), []
    for attempt in range(PLACES):
        size = np.round(np.multiply(crop.size, 1.4 ** rng.uniform(-1, 1))).astype(int)
        corner = rng.integers(scene.size - size)
        box = [*corner.tolist(), *(corner + size).tolist()]
        if iou(np.array([box], np.float64), taken).any():
            continue
        taken, pixels = np.vstack([taken, box]), np.asarray(crop.resize(tuple(size)))
        if attempt % 2:
            pixels = np.roll(pixels, (size[::-1] * rng.uniform(0.4, 0.6, 2)).astype(int), (0, 1))
        else:
            boxes.append(box)
        x, y = np.ceil(SURROUND * size).astype(int).tolist()
        padded = Image.fromarray(np.pad(pixels, [(y, y), (x, x), (0, 0)], "edge"))
        paste(scene, padded, (box[0] - x, box[1] - y), SURROUND / (1 + 2 * SURROUND))
    return boxes
