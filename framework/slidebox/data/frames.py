"""Labelled frames of a video, or pages of an image file."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np
from attrs import evolve

from slidebox.core.sample import Sample
from slidebox.data.labelled import Mark, labelled_image
from slidebox.images.decode import read_image
from slidebox.images.opening import read_pages
from slidebox.images.raster import as_image
from slidebox.images.video import is_video, read_frames
from slidebox.support.arrays import Array


def labelled_frames(
    file: Path, marks: Mapping[int, Iterable[Mark]], origin: object, problems: list[str]
) -> list[Sample]:
    """A sample for each frame that `marks` numbers from 0, named `file#number` as by `detect`.

    Seeking in a video is slow, so its frames are decoded once and mapped from a temporary file.
    """
    stored = {}
    with tempfile.TemporaryFile() as spool:
        for number, pixels in zip(range(max(marks) + 1), frames_of(file), strict=False):
            if number in marks:
                stored[number] = spool.tell(), pixels.shape, pixels.dtype, type(pixels)
                spool.write(pixels.tobytes())
        spool.flush()
        mapped = np.memmap(spool, mode="r") if stored else b""
    for number in sorted(marks.keys() - stored.keys()):
        problems.append(f"{origin}: frame {number} is left out, since {file} ends before it.")
    samples = []
    for number, (start, shape, dtype, kind) in stored.items():
        name, pixels = Path(f"{file}#{number}"), np.ndarray(shape, dtype, mapped, start).view(kind)
        sample = labelled_image(name, marks[number], origin, problems, pixels=pixels)
        samples.append(evolve(sample, group=str(file)))
    return samples


def frames_of(file: Path) -> Iterator[Array]:
    """The pixels of each frame of a video, or of each page."""
    if is_video(file):
        return (frame.pixels for frame in read_frames(file))
    # Deep values are kept, so that training can measure one range over all pages.
    return (as_image(p.values) if p.alpha is None else read_image(p) for p in read_pages(file))
