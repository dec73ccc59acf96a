"""The `.svm` files of dlib's simple object detector."""

import io
import math
from pathlib import Path

import numpy as np
from attrs import frozen

from slidebox import Detector, Ensemble, LinearScorer, Pipeline, SlideboxError, Window, parameter
from slidebox.components import Converter, StagedDetector, read_bytes
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.suppressors.hull import Hull

CHANNELS = [*range(27), 30, 28, 29, 27]
"""dlib's channel for each of ours: it has the four energies in another order."""


@frozen(kw_only=True)
class Dlib(Converter):
    """What `dlib.train_simple_object_detector` saves: one or more filters on Felzenszwalb's HOG."""

    name = "dlib"

    label: str = parameter("object", "What it detects.")

    def read(self, path: Path) -> Detector:
        stream = _Stream(read_bytes(path))
        try:
            pipeline, filters = _detector(stream)
        except (ValueError, OverflowError, SlideboxError) as error:
            reason = str(error).rstrip(".")
            raise SlideboxError(
                f"Cannot import {path} as dlib's simple object detector: {reason}."
            ) from None
        members = [StagedDetector(pipeline=pipeline, scorer=f, label=self.label) for f in filters]
        return members[0] if len(members) == 1 else Ensemble.of(members)


class _Stream(io.BytesIO):
    def integer(self) -> int:
        """A byte with the sign and the length, and then the bytes from the lowest up."""
        head = self.read(1)
        if head and not 1 <= head[0] & 0x7F <= 8:
            raise ValueError("it is damaged, or another kind of file")
        if not head or len(digits := self.read(head[0] & 0x7F)) < head[0] & 0x7F:
            raise ValueError("it is cut short")
        return int.from_bytes(digits, "little") * (-1 if head[0] & 0x80 else 1)

    def real(self) -> float:
        mantissa, exponent = self.integer(), self.integer()
        if exponent > 100 or abs(value := math.ldexp(mantissa, exponent)) > 1e30:
            raise ValueError("it holds a number that is infinite or far too large")
        return value

    def expect(self, *numbers: int) -> None:
        if any(self.integer() != number for number in numbers):
            raise ValueError("it is damaged, or another kind of file")


def _detector(stream: _Stream) -> tuple[Pipeline, list[LinearScorer]]:
    stream.expect(2, 1)  # the versions of the detector and of its scanner
    stream.integer()  # the room for an image's features,
    stream.expect(0)  # which is empty
    cell, padding, width, height, *_ = (stream.integer() for _ in range(7))
    _, length, overlap, covered = stream.real(), stream.integer(), stream.real(), stream.real()
    descriptor = Fhog(cell=cell, interpolate=False, ties="down")
    columns, rows = (_cells(side, cell) + 2 * padding for side in (width, height))
    # A box runs from the middle of the first cell inside the padding to that of the last.
    inner = [(count - 2 * padding - 1) * cell + 1 for count in (columns, rows)]
    window = Window((columns * cell, rows * cell), (inner[0], inner[1]))
    if length != descriptor.length(window):
        raise ValueError("its features are not the 31 channels of fhog")
    filters = []
    for _ in range(stream.integer()):
        stream.expect(-length - 1, -1)  # a matrix has its rows and columns negated
        *values, threshold = (stream.real() for _ in range(length + 1))
        planes = np.array(values, np.float32).reshape(-1, rows, columns)[CHANNELS]
        filters.append(LinearScorer(planes.transpose(1, 2, 0).flatten(), -threshold))
    if not filters:
        raise ValueError("it has no filter")
    doublings = 0
    if stream.tell() < len(stream.getbuffer()):  # Python adds how often training doubled the images
        stream.expect(1)
        if not 0 <= (doublings := stream.integer()) <= 4:
            raise ValueError(f"it would double each image {doublings} times")
    # No further than in dlib, where training has seen windows with that many blank cells.
    past_edge = max((columns - 3) // 2, 0) * cell, max((rows - 3) // 2, 0) * cell
    scanner = Pyramid(
        scale_step=6 / 5, upsample=2.0**doublings, stride=cell, padding=past_edge, blank_edge=True
    )
    return Pipeline(
        window=window,
        descriptor=descriptor,
        classifier=LinearSvm(),
        scanner=scanner,
        suppressor=Hull(overlap=overlap, covered=covered),
    ), filters


def _cells(side: int, cell: int) -> int:
    """How many cells dlib gives a window's side, which it centres on 0 and rounds towards 0."""
    first = -(side // 2) - 1
    return math.trunc((first + side - 1) / cell) - math.trunc(first / cell) + 1
