"""Where and why a multi-view detector errs, and what another threshold would do."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from slidebox import Array, Boxes, Detections
from slidebox.boxes import centres, sizes
from slidebox.components import counted
from slidebox.multiview import Rig, in_frame, outlines
from slidebox.reports import BLUE, GREY, Block, Cell, Plot, RunResult, Table, Text, as_svg, new_axes
from slidebox_plugins.scanners.volumes.outcomes import Outcome, outcomes, plan_axes, rig_of

NEAR = 2
"""In widths of the object."""


def causes(run: RunResult) -> Iterator[Block]:
    results = outcomes(run)
    counts = Counter(_cause(run, each, box) for each in results for box in each.missed)
    false_alarms = sum(len(each.false_alarms) for each in results)
    yield Text(
        f"At the model's threshold it misses {counts.total():,} of "
        f"{counted(run.predictions.objects, 'object')}, "
        f"with {counted(false_alarms, 'false alarm')}."
    )
    if counts:
        rows = [[Cell(cause, number=False), Cell(f"{n:,}")] for cause, n in counts.most_common()]
        yield Table(("Why it was missed", "Objects"), rows)


def by_views(run: RunResult) -> Iterator[Block]:
    results, rig = outcomes(run), rig_of(run)
    groups = zip(*((e.sample.objects, e.missed, e.false_alarms) for e in results), strict=True)
    objects, missed, false_alarms = (Counter(_views(rig, np.vstack(g)).tolist()) for g in groups)
    rows = [
        [
            Cell(str(views)),
            Cell(f"{objects[views]:,}"),
            Cell(
                f"{missed[views]:,}",
                f"{missed[views] / objects[views]:.0%}" if objects[views] else "",
            ),
            Cell(f"{false_alarms[views]:,}"),
        ]
        for views in sorted(objects | false_alarms)
    ]
    yield Table(("Views of the place", "Objects", "Missed", "False alarms"), rows)


def from_above(run: RunResult) -> Iterator[Block]:
    results, axes = outcomes(run), plan_axes(rig_of(run))
    for name, boxes, marker, colour, size in (
        ("Hit", [each.hits for each in results], ".", "#b6bec7", 4),
        ("Missed", [each.missed for each in results], "o", BLUE, 7),
        ("False alarm", [each.false_alarms for each in results], "x", "#cf222e", 7),
    ):
        x, y, _ = centres(np.vstack(boxes)).T
        axes.plot(x, y, marker, color=colour, markersize=size, fillstyle="none", label=name)
    caption = "All the instants. The yellow line is the region's edge."
    yield Plot("errors-from-above.svg", as_svg(axes), "Errors, from above", caption)


def moda_against_threshold(run: RunResult) -> Iterator[Block]:
    counts = run.matcher.counts(run.predictions)
    if not len(counts.scores):
        return
    moda = (counts.hits - counts.false_alarms) / counts.objects
    best = int(np.argmax(np.where(counts.can_cut, moda, -np.inf)))
    axes, every = new_axes("Threshold", "MODA"), len(moda) // 1000 + 1
    axes.plot(counts.scores[::every], moda[::every], color=BLUE)
    axes.axvline(run.detector.threshold, color=GREY, linestyle="--")
    axes.set_ylim(min(0, moda[best] - 0.1), 1.02)
    caption = (
        f"The dashed line is the model's threshold. On these instants MODA is highest, "
        f"{moda[best]:.3f}, at {counts.scores[best]:.2f}. Here the best score is matched first."
    )
    yield Plot("moda-threshold.svg", as_svg(axes), "MODA against the threshold", caption)


def _views(rig: Rig, boxes: Boxes) -> Array:
    return np.asarray(sum(in_frame(camera, outlines(camera, boxes)) for camera in rig.cameras))


def _cause(run: RunResult, outcome: Outcome, box: Array) -> str:
    def is_near(boxes: Boxes) -> bool:
        gaps = np.linalg.norm(centres(boxes) - centres(box[None]), axis=1)
        return bool((gaps <= NEAR * sizes(box[None])[0, :2].mean()).any())

    sample, weak = outcome.sample, outcome.weak
    alone = sample.select((sample.boxes == box).all(axis=1))
    if run.matcher.match(alone, Detections(weak, np.zeros(len(weak)), [""] * len(weak))).hits.any():
        return "Found, under the threshold"
    if is_near(outcome.false_alarms):
        return "Found, too far from its label"
    if is_near(outcome.hits):
        return "Merged with a neighbour"
    return "Nothing was found there"
