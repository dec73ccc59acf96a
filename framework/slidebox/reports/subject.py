"""What a run's report is about."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

from attrs import frozen

from slidebox.core.detector import Detector
from slidebox.evaluation.protocol import Protocol, Trial
from slidebox.evaluation.tally import Tally
from slidebox.evaluation.trials import Assessment
from slidebox.specs.spec import Spec
from slidebox.training.loop import Trained


@frozen(eq=False)
class Subject:
    spec: Spec
    trained: Trained
    shown: Assessment | None
    """On the test images, or else on the validation images."""
    metrics: Mapping[str, Any]
    jobs: int | None = None

    @property
    def detector(self) -> Detector:
        return self.trained.detector

    @property
    def protocol(self) -> Protocol:
        return self.spec.evaluation.protocols[0]

    @property
    def matcher(self) -> Protocol:
        """The protocol that says which detections are hits."""
        return next(each for each in self.spec.evaluation.protocols if each.needs_detections)

    @property
    def trial(self) -> Trial:
        assert self.shown, "only for sections that apply to a measured run"
        return self.shown.trial

    @cached_property
    def tally(self) -> Tally:
        return self.protocol.tally(self.trial)

    def is_measured(self) -> bool:
        return self.shown is not None

    def is_of_images(self) -> bool:
        return self.spec.scanner.dimensions == 2

    def has_boxes_in_images(self) -> bool:
        return self.is_of_images() and self.is_measured() and self.trial.found is not None

    def has_volumes(self) -> bool:
        has_cameras = self.detector.pipeline.scanner.rig is not None
        return has_cameras and self.is_measured() and self.trial.found is not None
