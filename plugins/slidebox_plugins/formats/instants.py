"""What the multi-view formats share."""

import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from slidebox import Array, Boxes, ImageIndex, Sample, SlideboxError
from slidebox.images import image_size
from slidebox.multiview import Camera, Views, Volumes, in_frame, outlines


class Frames:
    """A folder for each camera, with frames of one instant named alike."""

    def __init__(self, folders: Sequence[Path], cameras: Sequence[Camera]) -> None:
        if len(folders) != len(cameras):
            names = ", ".join(folder.name for folder in folders) or "none"
            raise SlideboxError(
                f"The calibration has {len(cameras)} cameras, but there are {len(folders)} "
                f"folders of frames: {names}."
            )
        self._indexes = [ImageIndex(folder) for folder in folders]
        pairs = zip(cameras, self._indexes, strict=True)
        self.cameras = tuple(_fitted(camera, index.images) for camera, index in pairs)
        """At the size of the frames."""

    def of(self, name: str) -> tuple[Path, ...]:
        """A frame that is missing keeps its place, and fails by name where it is opened."""
        paths = []
        for index in self._indexes:
            try:
                paths.append(index.find(name))
            except SlideboxError:
                paths.append(index.folder / name)
        return tuple(paths)


def _fitted(camera: Camera, images: Sequence[Path]) -> Camera:
    for image in images:
        with contextlib.suppress(SlideboxError):
            return camera.resized(image_size(image))
    return camera


def instant(views: Views, boxes: Boxes, labels: Any, headings: Array) -> Sample:
    """Named by its first frame. The frames of one folder are one video."""
    first, geometry = views.images[0], Volumes(views.rig)
    return Sample(
        str(first),
        views,
        boxes,
        labels,
        headings=headings,
        group=first.parent.name,
        geometry=geometry,
    )


def sound(boxes: Boxes, cameras: Sequence[Camera], origin: str, problems: list[str]) -> Array:
    """The indices of the volumes to keep. The others, and the doubtful, become problems."""
    kept = np.sort(np.unique(boxes, axis=0, return_index=True)[1])
    seen = np.any([in_frame(camera, outlines(camera, boxes), 0.01) for camera in cameras], axis=0)
    for index, box in enumerate(boxes):
        place = ", ".join(f"{value:g}" for value in (box[:3] + box[3:]) / 2)
        if index not in kept:
            problems.append(f"{origin}: the object at ({place}) is a duplicate; left out.")
        elif not seen[index]:
            problems.append(f"{origin}: no camera sees the object at ({place}).")
    return kept
