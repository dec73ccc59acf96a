"""Detections and objects, cut out of their images."""

from collections.abc import Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np
from PIL import ImageDraw

from slidebox.boxes.aligned import centres, sizes
from slidebox.boxes.geometry import TURNED, UPRIGHT, geometry_of
from slidebox.core.sample import Sample
from slidebox.reports.blocks import Thumbnail, encoded
from slidebox.reports.drawing import cut_out
from slidebox.support.arrays import Array, Boxes
from slidebox.support.parallel import ordered_map

SIDE = 200
GREEN, RED, YELLOW, BLUE = "#00e676", "#ff3d3d", "#ffd740", "#40c4ff"


class Case(NamedTuple):
    score: float
    """For a miss, the score it was found at below the threshold, or minus infinity."""
    sample: Sample
    box: Array
    others: Boxes
    """The labelled objects around a detection, or the detections around an object."""
    note: str = ""
    """What to say of it beside the score."""


def shown_name(sample: Sample) -> str:
    """The file and its folder. Reports are passed around, and should not tell more of the disk."""
    return "/".join(PurePath(sample.name).parts[-2:])


def thumbnails(
    cases: Sequence[Case],
    colours: tuple[str, str],
    shape: tuple[float, float] = (1, 1),
    jobs: int | None = None,
) -> list[Thumbnail]:
    """Each case's box in the first colour, and the others in the second, around this shape."""
    frame = np.array(shape) + 0.7 * min(shape)

    def thumbnail(case: Case) -> Thumbnail:
        # All of one shape, so that they line up and an odd box looks odd.
        around = geometry_of(case.box[None]).bounds(case.box[None])
        view = frame * (sizes(around)[0] / shape).max()
        corner, step = centres(around)[0] - view / 2, view.max() / SIDE
        image = cut_out(case.sample.image, corner, view, step)
        for boxes, outline, line in ((case.others, colours[1], 2), (case.box[None], colours[0], 3)):
            shown = np.hstack([(boxes[:, :4] - np.tile(corner, 2)) / step, boxes[:, 4:]])
            for box in shown.tolist():
                (TURNED if len(box) > 4 else UPRIGHT).outline(
                    ImageDraw.Draw(image), box, outline, line
                )
        score = f"{case.score:.2f}" if np.isfinite(case.score) else "not found"
        caption = f"{case.note} {score}".strip()
        return Thumbnail(encoded(image, "JPEG"), caption, shown_name(case.sample))

    return list(ordered_map(thumbnail, cases, jobs))
