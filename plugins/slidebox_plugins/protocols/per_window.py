"""Miss rate against false positives per window, as Dalal and Triggs measured it."""

from typing import NamedTuple

import numpy as np
from attrs import frozen

from slidebox import Array, Sample, SlideboxError, parameter
from slidebox.components import StagedDetector, ordered_map, track
from slidebox.evaluation import Curve, Measures, Predictions
from slidebox_plugins.protocols.windows import SingleWindows, is_negative


@frozen(kw_only=True)
class PerWindow(SingleWindows):
    """`miss_rate_at_fppw`: each object's window, against every window of the negative images.

    The random negatives serve only the threshold and the figures at it.
    """

    name = "per-window"
    headline = "miss_rate_at_fppw"
    lower_is_better = True

    fppw: float = parameter(1e-4, "The rate of false positives per window.", above=0, below=1)

    def measure(self, predictions: Predictions) -> Measures:
        detector, counts = predictions.require_detector().single(), self.counts(predictions)
        thresholds = counts.scores[np.diff(counts.hits, prepend=0) > 0][::-1]

        def count(sample: Sample) -> Reached | None:
            return _reached(detector, sample, thresholds) if is_negative(sample) else None

        samples, jobs = predictions.samples, predictions.jobs
        images = predictions.per_image(
            (self, "reached"),
            lambda: track(ordered_map(count, samples, jobs), "Scoring every window", len(samples)),
        )
        negatives = [image for image in images if image]
        if not (windows := sum(image.windows for image in negatives)):
            raise SlideboxError("per-window found no negative image as large as the window.")

        # From the strictest threshold down: each step finds one more object.
        own = np.searchsorted(negatives[0].thresholds, thresholds[::-1])
        rates = np.sum([image.counts for image in negatives], axis=0)[own] / windows
        misses = np.arange(len(thresholds))[::-1] / len(thresholds)
        miss_rate = misses[rates <= self.fppw].min(initial=1)
        title, x_label = "Miss rate per window", "False positives per window"
        curve = Curve(title, x_label, "Miss rate", rates, misses, logarithmic=True)
        return Measures({"miss_rate_at_fppw": miss_rate}, [curve])


class Reached(NamedTuple):
    """Of an image's `windows`, how many reach each of some rising thresholds."""

    windows: int
    thresholds: Array
    """Those of all the objects, of which a resampled set has only some."""
    counts: Array


def _reached(detector: StagedDetector, sample: Sample, thresholds: Array) -> Reached:
    totals = np.zeros(len(thresholds) + 1, np.int64)
    for region in detector.open(sample.image).scene().regions(None, None):
        scores = detector.reported(detector.window_scorer.score(region().features))
        reached = np.searchsorted(thresholds, scores, side="right")
        totals += np.bincount(reached, minlength=len(totals))
    return Reached(int(totals.sum()), thresholds, totals[:0:-1].cumsum()[::-1])
