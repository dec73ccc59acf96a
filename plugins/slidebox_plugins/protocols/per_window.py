"""Miss rate against false positives per window, as Dalal and Triggs measured it."""

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Curve,
    Detector,
    Measures,
    Protocol,
    Sample,
    SlideboxError,
    Trial,
    in_context,
    ordered_map,
    parameter,
    track,
)


@frozen(kw_only=True)
class PerWindow(Protocol):
    """`miss_rate_at_fppw`: each object's window, against every window of the negative images."""

    name = "per-window"
    headline = "miss_rate_at_fppw"
    lower_is_better = True

    fppw: float = parameter(1e-4, "The rate of false positives per window.", above=0, below=1)

    def measure(self, trial: Trial) -> Measures:
        detector = trial.require_detector()
        with_objects = [sample for sample in trial.samples if len(sample.objects)]
        empty = [sample for sample in trial.samples if sample.background and not len(sample.boxes)]
        if not empty:
            raise SlideboxError("per-window needs some images without any object.")

        scored = ordered_map(
            lambda sample: _object_scores(detector, sample), with_objects, trial.jobs
        )
        thresholds = np.sort(np.concatenate(list(scored)))
        counted = ordered_map(lambda s: _count_between(detector, s, thresholds), empty, trial.jobs)
        counts = np.zeros(len(thresholds) + 1, np.int64)
        for more in track(counted, "Scoring every window", len(empty)):
            counts += more
        if not counts.sum():
            raise SlideboxError("per-window found no negative image as large as the window.")

        # From the strictest threshold down: each step finds one more object.
        rates = counts[::-1].cumsum()[:-1] / counts.sum()
        misses = np.arange(len(thresholds))[::-1] / len(thresholds)
        miss_rate = misses[rates <= self.fppw].min(initial=1)
        title, x_label = "Miss rate per window", "False positives per window"
        curve = Curve(title, x_label, "Miss rate", rates, misses, logarithmic=True)
        return Measures({"miss_rate_at_fppw": miss_rate}, [curve])


def _object_scores(detector: Detector, sample: Sample) -> Array:
    sample = in_context(sample, detector.pipeline.window)
    return detector.score_boxes(sample.image, sample.objects)


def _count_between(detector: Detector, sample: Sample, thresholds: Array) -> Array:
    """How many windows reach none of the thresholds, just one, and so on."""
    counts = np.zeros(len(thresholds) + 1, np.int64)
    for region in detector.pipeline.open(sample.image).regions(None, None):
        scores = detector.calibrated(detector.window_scorer.score(region().features))
        counts += np.bincount(
            np.searchsorted(thresholds, scores, side="right"), minlength=len(counts)
        )
    return counts
