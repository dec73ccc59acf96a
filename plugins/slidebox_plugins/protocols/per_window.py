"""Miss rate against false positives per window, as Dalal and Triggs measured it."""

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
        empty = [sample for sample in predictions.samples if is_negative(sample)]
        counted = ordered_map(
            lambda s: _count_between(detector, s, thresholds), empty, predictions.jobs
        )
        totals = np.zeros(len(thresholds) + 1, np.int64)
        for more in track(counted, "Scoring every window", len(empty)):
            totals += more
        if not totals.sum():
            raise SlideboxError("per-window found no negative image as large as the window.")

        # From the strictest threshold down: each step finds one more object.
        rates = totals[::-1].cumsum()[:-1] / totals.sum()
        misses = np.arange(len(thresholds))[::-1] / len(thresholds)
        miss_rate = misses[rates <= self.fppw].min(initial=1)
        title, x_label = "Miss rate per window", "False positives per window"
        curve = Curve(title, x_label, "Miss rate", rates, misses, logarithmic=True)
        return Measures({"miss_rate_at_fppw": miss_rate}, [curve])


def _count_between(detector: StagedDetector, sample: Sample, thresholds: Array) -> Array:
    """How many windows reach none of the thresholds, just one, and so on."""
    totals = np.zeros(len(thresholds) + 1, np.int64)
    for region in detector.open(sample.image).scene().regions(None, None):
        scores = detector.reported(detector.window_scorer.score(region().features))
        reached = np.searchsorted(thresholds, scores, side="right")
        totals += np.bincount(reached, minlength=len(totals))
    return totals
