"""What a run's report is about."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import Assessment
from slidebox.evaluation.counts import MatchCounts
from slidebox.evaluation.matching import Matches
from slidebox.evaluation.protocol import Predictions, Protocol
from slidebox.specs.spec import Spec
from slidebox.training.loop import FitResult


@frozen(eq=False)
class RunResult:
    """A finished run."""

    spec: Spec
    trained: FitResult
    shown: Assessment | None
    """On the test images, or else on the validation images."""
    metrics: Mapping[str, Any]
    jobs: int | None = None

    @property
    def detector(self) -> StagedDetector:
        """The trained model."""
        return self.trained.detector

    @property
    def protocol(self) -> Protocol:
        """The first of the spec."""
        return self.spec.evaluation.protocols[0]

    @property
    def matcher(self) -> Protocol:
        """The protocol that says which detections are hits."""
        return next(each for each in self.spec.evaluation.protocols if each.needs_detections)

    @property
    def predictions(self) -> Predictions:
        """On the images that it was measured on."""
        assert self.shown, "only for sections that apply to a measured run"
        return self.shown.predictions

    @cached_property
    def counts(self) -> MatchCounts:
        return self.protocol.counts(self.predictions)

    def is_measured(self) -> bool:
        """Whether there were test or validation images."""
        return self.shown is not None

    def is_of_images(self) -> bool:
        """Whether its boxes are in single images."""
        return self.detector.geometry.planar and not self.detector.suffixes

    def has_detections(self) -> bool:
        """Whether whole inputs were searched to measure it."""
        return self.is_measured() and self.predictions.found is not None

    def has_boxes_in_images(self) -> bool:
        """Both of those."""
        return self.is_of_images() and self.has_detections()

    def judge(self, sample: Sample, found: Detections) -> Matches:
        """The hits and false alarms among detections."""
        return self.matcher.judge(sample, found, self.predictions.classes)
