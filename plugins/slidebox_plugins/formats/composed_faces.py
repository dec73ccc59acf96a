"""Scenes to try slidebox on, made from pictures that scikit-image ships."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from attrs import frozen
from PIL import Image

from slidebox import Array, DataFormat, Sample, SlideboxError, iou
from slidebox.components import suggest
from slidebox_plugins.formats.common.composing import backdrop, paste

WIDTH, HEIGHT = 320, 240
SPLITS = {  # no face and no photo is in both
    "train": (
        slice(0, 70),
        ("coffee", "brick", "rocket", "grass", "page", "moon", "immunohistochemistry"),
    ),
    "test": (slice(70, 100), ("chelsea", "gravel", "coins", "text", "hubble_deep_field")),
}


@frozen(kw_only=True)
class ComposedFaces(DataFormat):
    """Real face crops pasted onto photos, in the splits train and test. It needs no files."""

    name = "composed-faces"
    has_splits = True
    note = (
        "The scenes are composed: faces from Labeled Faces in the Wild (Huang, Ramesh, Berg and "
        "Learned-Miller) are pasted onto scikit-image's sample photos. Test scenes share no face "
        "and no photo with training scenes. The figures say little about real photos."
    )

    def splits(self, path: Path) -> list[str]:
        return list(SPLITS)

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        from skimage import data

        if split not in SPLITS:
            raise SlideboxError(f"composed-faces needs a split. {suggest(split or '', SPLITS)}")
        chosen, names = SPLITS[split]
        faces = data.lfw_subset()[chosen]
        photos = [Image.fromarray(getattr(data, name)()).convert("L") for name in names]
        rng = np.random.default_rng(chosen.start)
        # Each face is in one scene only, so that held-back scenes have faces of their own.
        for index in range(len(faces)):
            scene = backdrop(photos[index % len(photos)], (WIDTH, HEIGHT), rng)
            boxes = _paste(scene, faces[index], rng)
            pixels = np.asarray(scene)
            yield Sample(f"composed/{split}-{index}", pixels, boxes, ["face"] * len(boxes))


def _paste(scene: Image.Image, face: Array, rng: np.random.Generator) -> Array:
    """The face at up to three sizes."""
    crop, boxes = Image.fromarray((255 * face).astype(np.uint8)), np.empty((0, 4))
    for side in rng.integers(26, 72, 3).tolist():
        left, top = int(rng.integers(WIDTH - side)), int(rng.integers(HEIGHT - side))
        box = np.array([[left, top, left + side, top + side]], np.float64)
        if not iou(box, boxes).any():
            paste(scene, crop.resize((side, side)), (left, top), 0.15)
            boxes = np.vstack([boxes, box])
    return boxes
