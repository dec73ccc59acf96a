"""Classifying single windows, as the pedestrian thesis of Rodríguez Fernández measured it."""

import numpy as np
from attrs import frozen

from slidebox import Array, Rows, Sample, SlideboxError, parameter
from slidebox.components import StagedDetector, in_context, ordered_map, track
from slidebox.evaluation import Curve, MatchCounts, Matches, Measures, Predictions, Protocol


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

    def count_matches(self, predictions: Predictions) -> MatchCounts:
        detector = predictions.require_detector().single()
        if detector.rescores:
            raise SlideboxError(f"The protocol {self.name} cannot measure a model that rescores.")
        if not any(map(is_negative, predictions.samples)):
            raise SlideboxError(f"The protocol {self.name} needs some images without any object.")

        def classify(index: int) -> tuple[Array, Matches]:
            sample = predictions.samples[index]
            if is_negative(sample):
                scores = self._negative_scores(detector, sample, np.random.default_rng(index))
            else:
                scores = self._object_scores(detector, sample)
            truth = np.full(len(scores), -1 if is_negative(sample) else 0)
            return scores, Matches(truth, np.zeros(len(scores), np.bool_))

        count, jobs = len(predictions.samples), predictions.jobs
        scored = predictions.per_image(
            (self, "matches"),
            lambda: track(ordered_map(classify, range(count), jobs), "Scoring windows", count),
        )
        return MatchCounts.of(scored, predictions.objects * (2 if self.mirror else 1))

    def measure(self, predictions: Predictions) -> Measures:
        counts = self.counts(predictions)
        at = counts.at(predictions.require_detector().threshold)
        precision, recall = at["precision"], at["recall"]
        negatives = max(int(counts.false_alarms[-1]), 1)
        right = recall * counts.objects + negatives - at["false_alarms_per_image"] * counts.images
        metrics = {
            "f_score": 2 * precision * recall / (precision + recall) if recall else 0.0,
            "accuracy": right / (counts.objects + negatives),
        }
        curve = Curve(
            "Precision against recall, on windows",
            "Recall",
            "Precision",
            counts.recall,
            counts.precision,
        )
        return Measures(metrics, [curve])

    def _object_scores(self, detector: StagedDetector, sample: Sample) -> Array:
        sample = in_context(sample, detector.pipeline.window, detector.pixel_range)
        scene = detector.open(sample.image).scene()
        rows = [scene.rows(sample.objects, mirror) for mirror in (False, True)[: 1 + self.mirror]]
        return detector.reported(detector.window_scorer.score(Rows(np.vstack(rows))))

    def _negative_scores(
        self, detector: StagedDetector, sample: Sample, rng: np.random.Generator
    ) -> Array:
        scene = detector.open(sample.image).scene()
        rows = scene.rows(scene.random_boxes(self.negatives, rng))
        return detector.reported(detector.window_scorer.score(Rows(rows)))


def is_negative(sample: Sample) -> bool:
    return sample.background and not len(sample.boxes)
