"""From the paths that a user gives a multi-view model to the frames of each instant."""

from collections.abc import Sequence
from pathlib import Path

from slidebox.images.files import list_images
from slidebox.support.errors import SlideboxError


def list_instants(inputs: Sequence[Path], cameras: int) -> list[tuple[Path, ...]]:
    """`inputs` are an image from each camera, a folder from each, or a folder of those folders.

    Frames of one instant have one name. One that is missing keeps its place, and fails by name
    where it is opened.
    """
    if len(inputs) == 1 and (folders := _subfolders(inputs[0])):
        inputs = folders
    if len(inputs) != cameras:
        raise SlideboxError(
            f"The model has {cameras} cameras and needs an image, or a folder of frames, from "
            f"each, in their order, but got {len(inputs)}."
        )
    if not any(path.is_dir() for path in inputs):
        return [tuple(inputs)]
    views = [
        {image.relative_to(folder).with_suffix(""): image for image in list_images(folder)}
        for folder in inputs
    ]
    for number, (folder, frames) in enumerate(zip(inputs, views, strict=True), 1):
        if not frames:
            raise SlideboxError(f"View {number}: {folder} is not a folder of images.")
    names = dict.fromkeys(name for frames in views for name in frames)
    return [
        tuple(frames.get(name, folder / name) for folder, frames in zip(inputs, views, strict=True))
        for name in names
    ]


def _subfolders(folder: Path) -> list[Path]:
    """Those with images, in the order that a calibration's files are read in: C2 before C10."""
    paths = (image.relative_to(folder).parts for image in list_images(folder))
    return list(dict.fromkeys(folder / parts[0] for parts in paths if len(parts) > 1))
