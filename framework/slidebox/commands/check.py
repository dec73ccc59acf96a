"""`slidebox check`: what some labels hold, and what is wrong with them."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from attrs import frozen

from slidebox.boxes.aligned import sizes
from slidebox.core.sample import Sample
from slidebox.data.format import DataFormat
from slidebox.data.sources import read_samples, recognise
from slidebox.data.summary import ClassSummary, summarise
from slidebox.images.decode import read_image
from slidebox.multiview.scanning import Volumes
from slidebox.multiview.views import Views, read_views
from slidebox.reports.drawing import drawn_file
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track
from slidebox.tables import structure

DRAWN = 6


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


def check(
    labels: str | os.PathLike[str],
    split: str | None = None,
    format: str | Mapping[str, Any] | None = None,
    draw: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
) -> Checked:
    """Read labels, decode every image, and list what is wrong.

    Parameters
    ----------
    labels
        A label file or folder.
    split
        One of the data set's own splits.
    format
        A format's name or table; recognised by default.
    draw
        A folder for a few instants of multi-view data, with the region and the labels drawn in.
    jobs
        Threads; all cores by default.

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
    reader = structure(format, DataFormat) if format else recognise(path)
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
