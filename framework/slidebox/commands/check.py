"""`slidebox check`: what some labels hold, and what is wrong with them."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from slidebox.boxes.aligned import sizes
from slidebox.commands.inputs import as_paths
from slidebox.core.sample import Sample
from slidebox.data.format import DataFormat
from slidebox.data.sources import read_samples, recognise
from slidebox.data.summary import ClassSummary, summarise
from slidebox.images.decode import read_image
from slidebox.multiview.camera import Camera
from slidebox.multiview.drawing import blank_frame, draw_views
from slidebox.multiview.files import read_cameras
from slidebox.multiview.footage import first_instant
from slidebox.multiview.scanning import Volumes
from slidebox.multiview.survey import surveyed
from slidebox.multiview.views import Rig, Views, as_region, read_views
from slidebox.reports.drawing import drawn_file
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.tables import structure

DRAWN = 6
CAMERAS = "cameras.jpg"
LARGEST_CALIBRATION = 5_000_000
"""Bytes. A larger file is labels, and is not parsed twice to find that out."""


@frozen
class Checked:
    """What `check` found."""

    format: str
    images: int
    """Images, or instants of multi-view data."""
    without_objects: int
    objects: dict[str, int]
    """By class."""
    ignored: int
    sizes: dict[str, list[float]]
    """The least, median and greatest extent of the objects along each axis."""
    classes: dict[str, ClassSummary]
    """The sizes and shapes of each class, if the boxes are 2D."""
    problems: list[str]
    drawings: list[Path]
    rig: Rig | None = None
    """If a calibration was checked alone: its cameras, and the region that was drawn."""


def check(
    labels: str | os.PathLike[str],
    split: str | None = None,
    format: str | Mapping[str, Any] | None = None,
    draw: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    frames: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    region: Sequence[float] | None = None,
) -> Checked:
    """Read labels, decode every image, and list what is wrong. Or draw a calibration.

    Parameters
    ----------
    labels
        A label file or folder, or a calibration alone.
    split
        One of the data set's own splits.
    format
        A format's name or table; recognised by default.
    draw
        A folder for a few instants of multi-view data, with the region and the labels drawn in.
    jobs
        Threads; all cores by default.
    frames
        For a calibration: an image, a video or a folder from each camera, to draw the floor's
        grid and the region on. Without them, the views are blank.
    region
        For a calibration: the low and the high corner. By default, as `lift` takes it for people.

    Returns
    -------
    Checked
        Counts, sizes and shapes, and the `problems`.

    Examples
    --------
    >>> checked = slidebox.check("labels")
    >>> checked.format, checked.objects, checked.problems
    ('voc', {'target': 6}, [])
    """
    path, problems = Path(labels), list[str]()
    if not path.exists():
        raise SlideboxError(f"There is no {path}.")
    if (inputs := as_paths(frames)) or region is not None:
        return _check_cameras(read_cameras(path), inputs, region, draw)
    if not (format or split) and (cameras := _cameras_in(path)):
        return _check_cameras(cameras, inputs, region, draw)
    reader = structure(format, DataFormat) if format else _recognised(path)
    samples = read_samples(reader, path, split, problems)
    faults = list(track(ordered_map(_fault, samples, jobs), "Checking images", len(samples)))
    problems += filter(None, faults)
    boxes = [sample.objects for sample in samples if len(sample.objects)]
    if not boxes:
        problems.append(f"{path} has no labelled object.")
    sound = [sample for sample, fault in zip(samples, faults, strict=True) if not fault]
    instants = [sample for sample in sound if isinstance(sample.geometry, Volumes)]
    names = (str(name) or "object" for sample in samples for name in sample.labels[~sample.ignored])
    return Checked(
        format=reader.name,
        images=len(samples),
        without_objects=len(samples) - len(boxes),
        objects=dict(sorted(Counter(names).items())),
        ignored=sum(int(sample.ignored.sum()) for sample in samples),
        sizes=_spread(sizes(np.vstack(boxes))) if boxes else {},
        classes=summarise(samples) if boxes and samples[0].geometry.planar else {},
        problems=problems,
        drawings=_draw(instants, Path(draw)) if draw and instants else [],
    )


def _cameras_in(path: Path) -> tuple[Camera, ...]:
    """None unless it is a calibration. Some formats of labels would take one for their own."""
    try:
        is_large = path.is_file() and path.stat().st_size > LARGEST_CALIBRATION
        return () if is_large else read_cameras(path)
    except SlideboxError:
        return ()


def _recognised(path: Path) -> DataFormat:
    try:
        return recognise(path)
    except SlideboxError:
        if any(word in path.name.casefold() for word in ("calib", "camera", "rig.")):
            read_cameras(path)  # which says better what is wrong
        raise


def _check_cameras(
    cameras: tuple[Camera, ...],
    inputs: Sequence[Path],
    region: Sequence[float] | None,
    draw: str | os.PathLike[str] | None,
) -> Checked:
    frames = first_instant(inputs, len(cameras)) if inputs else list(map(blank_frame, cameras))
    frames, cameras = read_views(frames, Rig(cameras))
    rig, problems = surveyed(cameras, None if region is None else as_region(region))
    drawings = []
    if draw:
        drawing = draw_views(Views(tuple(frames), rig), np.empty((0, 6)))
        OutputFolder(Path(draw)).write({CAMERAS: drawn_file(drawing, CAMERAS)})
        drawings.append(Path(draw) / CAMERAS)
    return Checked("calibration", 0, 0, {}, 0, {}, {}, problems, drawings, rig)


def _fault(sample: Sample) -> str | None:
    if not sample.geometry.planar and not isinstance(sample.image, Views):
        return None  # a volume, which only its scanner can read
    try:
        (read_views if isinstance(sample.image, Views) else read_image)(sample.image)
    except SlideboxError as error:
        return str(error) if sample.name in str(error) else f"{sample.name}: {error}"
    return None


def _spread(extents: Array) -> dict[str, list[float]]:
    axes = ("width", "height") if extents.shape[1] == 2 else ("X", "Y", "Z")
    return dict(zip(axes, np.quantile(extents, [0, 0.5, 1], axis=0).T.tolist(), strict=True))


def _draw(instants: Sequence[Sample], path: Path) -> list[Path]:
    """From the start of the data to its end, in case a camera was moved."""
    chosen = np.unique(np.linspace(0, len(instants) - 1, DRAWN).round().astype(int))
    named = {f"instant-{index + 1}.jpg": instants[index] for index in chosen}
    files = {name: drawn_file(s.geometry.draw(s.image, s.boxes), name) for name, s in named.items()}
    OutputFolder(path).write(files)
    return [path / name for name in files]
