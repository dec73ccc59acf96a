"""What the sections of a multi-view report share: the outcome of each instant, and a plan."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from slidebox import Boxes, Sample
from slidebox.multiview import Rig, Volumes
from slidebox.reports import RunResult, new_axes

PLAN = 7.0
"""The longer side of a plan, in inches."""


class Outcome(NamedTuple):
    """One instant, at the model's threshold."""

    sample: Sample
    hits: Boxes
    false_alarms: Boxes
    missed: Boxes
    weak: Boxes
    """Detections under the threshold."""


def outcomes(run: RunResult) -> list[Outcome]:
    results = []
    for sample, found in zip(run.predictions.samples, run.predictions.require_found(), strict=True):
        kept = found[strong := found.scores >= run.detector.threshold]
        matches = run.matcher.match(sample, kept)
        missed = np.delete(sample.objects, matches.truth[matches.hits], axis=0)
        hits, false_alarms = kept.boxes[matches.hits], kept.boxes[matches.false_alarms]
        results.append(Outcome(sample, hits, false_alarms, missed, found.boxes[~strong]))
    return results


def rig_of(run: RunResult) -> Rig:
    geometry = run.detector.geometry
    assert isinstance(geometry, Volumes)
    return geometry.rig


def plan_axes(rig: Rig) -> Axes:
    """The site from above, to scale, with its cameras and its region."""
    eyes = np.array([camera.centre[:2] for camera in rig.cameras])
    corners = np.reshape(rig.region or (), (-1, 3))[:, :2]
    extent = np.ptp(np.vstack([eyes, corners]), axis=0)
    width, height = (PLAN * extent / (extent.max() or 1)).clip(min=0.7 * PLAN)
    axes = new_axes("X, in the calibration's units", "Y", (width, height))
    axes.set_aspect("equal")
    axes.margins(0.08)
    if len(corners):
        axes.plot(corners[[0, 1, 1, 0, 0], 0], corners[[0, 0, 1, 1, 0], 1], color="#d4a500")
    axes.plot(*eyes.T, "s", color="black", markeredgecolor="white")
    for number, (x, y) in enumerate(eyes, 1):
        box = {"facecolor": "white", "alpha": 0.8, "edgecolor": "none", "pad": 1}
        axes.annotate(f"C{number}", (x, y), (7, 5), textcoords="offset points", bbox=box)
    return axes
