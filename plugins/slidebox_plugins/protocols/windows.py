"""Classifying single windows, as the pedestrian thesis of Rodríguez Fernández measured it."""

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Curve,
    Detector,
    Matches,
    Measures,
    Protocol,
    Rows,
    Sample,
    SlideboxError,
    Tally,
    Trial,
    in_context,
    ordered_map,
    parameter,
    track,
)


@frozen(kw_only=True)
class SingleWindows(Protocol):
    """`f_score` at the model's threshold, on each object's window and on random negative ones."""

    name = "windows"
    headline = "f_score"
    needs_detections = False

    negatives: int = parameter(
        3, "Random windows from each image without objects.", at_least=1, at_most=10_000
    )
    mirror: bool = parameter(True, "Also count each object's mirror image.")

    def count(self, trial: Trial) -> Tally:
        detector = trial.require_detector()
        if detector.fusion:
            raise SlideboxError(f"The protocol {self.name} cannot measure a model that rescores.")
        if not any(map(is_negative, trial.samples)):
            raise SlideboxError(f"The protocol {self.name} needs some images without any object.")

        def classify(index: int) -> tuple[Array, Matches]:
            sample = trial.samples[index]
            if is_negative(sample):
                scores = self._negative_scores(detector, sample, np.random.default_rng(index))
            else:
                scores = self._object_scores(detector, sample)
            truth = np.full(len(scores), -1 if is_negative(sample) else 0)
            return scores, Matches(truth, np.zeros(len(scores), np.bool_))

        results = ordered_map(classify, range(len(trial.samples)), trial.jobs)
        scored = list(track(results, "Scoring windows", len(trial.samples)))
        return Tally.of(scored, trial.objects * (2 if self.mirror else 1))

    def measure(self, trial: Trial) -> Measures:
        tally = self.tally(trial)
        at = tally.at(trial.require_detector().threshold)
        precision, recall = at["precision"], at["recall"]
        negatives = max(int(tally.false_alarms[-1]), 1)
        right = recall * tally.objects + negatives - at["false_alarms_per_image"] * tally.images
        metrics = {
            "f_score": 2 * precision * recall / (precision + recall) if recall else 0.0,
            "accuracy": right / (tally.objects + negatives),
        }
        curve = Curve(
            "Precision against recall, on windows",
            "Recall",
            "Precision",
            tally.recall,
            tally.precision,
        )
        return Measures(metrics, [curve])

    def _object_scores(self, detector: Detector, sample: Sample) -> Array:
        sample = in_context(sample, detector.pipeline.window)
        scene = detector.pipeline.open(sample.image)
        rows = [scene.rows(sample.objects, mirror) for mirror in (False, True)[: 1 + self.mirror]]
        return detector.calibrated(detector.window_scorer.score(Rows(np.vstack(rows))))

    def _negative_scores(
        self, detector: Detector, sample: Sample, rng: np.random.Generator
    ) -> Array:
        scene = detector.pipeline.open(sample.image)
        rows = scene.rows(scene.random_boxes(self.negatives, rng))
        return detector.calibrated(detector.window_scorer.score(Rows(rows)))


def is_negative(sample: Sample) -> bool:
    return sample.background and not len(sample.boxes)
