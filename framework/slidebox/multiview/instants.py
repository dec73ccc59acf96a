"""From the paths that a user gives a multi-view model to the frames of each instant."""

from collections.abc import Sequence
from pathlib import Path

from slidebox.images.files import list_files, list_images
from slidebox.images.video import VIDEO_SUFFIXES, is_video
from slidebox.support.errors import SlideboxError


def list_videos(inputs: Sequence[Path], cameras: int) -> list[Path]:
    """A video from each camera, given one by one or as a folder. Empty if the inputs are frames."""
    if len(inputs) == 1 and inputs[0].is_dir():
        videos = list_files(inputs[0], VIDEO_SUFFIXES)
        inputs = videos if len(videos) == cameras or not list_images(inputs[0]) else []
    if not any(map(is_video, inputs)):
        return []
    if len(inputs) != cameras or not all(map(is_video, inputs)):
        raise SlideboxError(
            f"There are {cameras} cameras, so give a video from each, in their order, and nothing "
            f"else. Got {', '.join(path.name for path in inputs[:20])}."
        )
    return list(inputs)


def list_instants(inputs: Sequence[Path], cameras: int) -> list[tuple[Path, ...]]:
    """`inputs` are an image from each camera, a folder from each, or a folder of those folders.

    Frames of one instant have one name. One that is missing keeps its place, and fails by name
    where it is opened.
    """
    if len(inputs) == 1 and (folders := _subfolders(inputs[0])):
        inputs = folders
    if len(inputs) != cameras:
        raise SlideboxError(
            f"The rig has {cameras} cameras and needs an image, a video or a folder of frames "
            f"from each, in their order, but got {len(inputs)}."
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
