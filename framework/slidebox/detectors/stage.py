"""Stage: from detections to better detections."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from attrs import field, frozen

from slidebox.core.descriptor import Descriptor
from slidebox.core.detections import Detections
from slidebox.core.learner import Learner
from slidebox.core.pipeline import Pipeline
from slidebox.core.sample import Sample
from slidebox.core.scanner import Scanner, Scene
from slidebox.core.training_data import TrainingData
from slidebox.core.window import Window
from slidebox.images.picture import Picture
from slidebox.support.arrays import Array, Boxes
from slidebox.support.errors import SlideboxError
from slidebox.tracing.detections import TracedDetections
from slidebox.tracing.picture import TracedPicture

if TYPE_CHECKING:
    from slidebox.detectors.staged import StagedDetector

USUAL_PIXELS = 640 * 480


def count_for_area(usual: int, pixels: int) -> int:
    """How many doubtful boxes to look at in an image, if `usual` suits 640x480 pixels.

    A smaller image gets no fewer, since it may show as many objects and the scan doubts them more.
    """
    return round(usual * max(1, pixels / USUAL_PIXELS))


@frozen(eq=False)
class ScannedImage:
    """One input, as the stages get it."""

    image: Any
    """What the scanner was given. `slidebox.images.read_image` gives its pixels."""
    pipeline: Pipeline
    """The scan's."""
    threads: int | None = 1
    _scenes: list[tuple[tuple[Any, ...], Scene]] = field(factory=list, init=False)
    _pictures: dict[bool, Picture] = field(factory=dict, init=False)

    @property
    def picture(self) -> Picture:
        """A single image's pixels, in colour."""
        return self.picture_in(colour=True)

    def picture_in(self, colour: bool) -> Picture:
        """The same with or without colour, made once for the scan and all the stages."""
        if colour not in self._pictures:
            self._pictures[colour] = Picture(self.image, colour)
        return self._pictures[colour]

    def scene(
        self,
        window: Window | None = None,
        descriptor: Descriptor | None = None,
        scanner: Scanner | None = None,
    ) -> Scene:
        """The input, opened once for these parts. Those left out are the scan's."""
        scan = self.pipeline
        parts = window or scan.window, descriptor or scan.descriptor, scanner or scan.scanner
        for known, scene in self._scenes:  # a list, since a plugin may not be hashable
            if known == parts:
                return scene
        self._scenes.append((parts, parts[2].open_shared(self.image, self.picture_in, *parts[:2])))
        return self._scenes[-1][1]


@frozen(eq=False, kw_only=True)
class StageData(TrainingData):
    """What a stage learns from. Its `pipeline` is the spec's, as it was before any fit."""

    detector: StagedDetector
    """The trained scan and the stages before this one. Its `candidates` reach this one."""
    validation: Sequence[Sample] = ()
    """Images that the scan has not learned from."""
    validation_found: Sequence[Detections] = ()
    """What the scan alone finds in each, down to its floor."""
    negatives: Mapping[int, Boxes] = field(factory=dict)
    """The background that the scan learned from, by the index of its image in `samples`."""
    judge: Callable[[Sample, Detections], Array]
    """For each detection, taken alone: 1 if it is a hit, 0 if not, NaN if it does not count."""

    def score_reached_by(self, count: float) -> float:
        """The scan's score that so many boxes reach in an average validation image."""
        pairs = zip(self.validation, self.validation_found, strict=True)
        in_scenes = [found.scores for sample, found in pairs if not sample.crop]
        ranked = np.sort(np.concatenate([[self.detector.scorer.floor], *in_scenes]))[::-1]
        return float(ranked[min(round(count * len(in_scenes)), len(ranked) - 1)])


class Stage(Learner, ABC):
    """Moves, rescores, names or drops the few boxes that survive the scan."""

    kind = "stage"
    keeps_scores: ClassVar[bool] = False
    """Whether it leaves scores alone, so that the scan may stop at the model's threshold."""
    needs_validation: ClassVar[bool] = False
    """Whether `fit` needs validation images."""
    names_classes: ClassVar[bool] = False
    """Whether it tells classes apart. The scan before it then learns them all as one."""
    gives_log_odds: ClassVar[bool] = False
    """Whether its scores are log-odds, which calibration then corrects only on good evidence."""

    @abstractmethod
    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        """The detections that go on, in any order. It gets at least one."""

    def fit(self, data: StageData) -> Self:
        """A copy that has learned from the data. The same data must give the same result."""
        return super().fit(data)

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        """`apply` for at least one traced detection."""
        raise self.not_exportable()

    def cut(self, data: StageData) -> float:
        """Unless it keeps scores: the scan's score that a box needs to reach it."""
        return data.detector.window_scorer.floor

    def taken(self, scores: Array, scanned: ScannedImage) -> int:
        """How many of the best boxes `apply` looks at, if they have these scores.

        Where that is fewer than all, weaker ones must not add to it. They are then spared the
        scan's suppression.
        """
        return len(scores)

    @property
    def takes_turned(self) -> bool:
        """Whether it reads `found.outlines`. If not, it is shown turned boxes as upright crops."""
        return False

    @property
    def training_bytes(self) -> int:
        """About how much memory `fit` takes, for the estimate that `train` prints."""
        return 0

    @property
    def labels(self) -> tuple[str, ...]:
        """The classes that it names, once fitted."""
        return ()

    @property
    def classes_nest(self) -> bool:
        """Whether an object of one of its classes may lie inside another object."""
        return True

    def only(self, label: str) -> Self:
        """If it names classes: a copy that drops the boxes of all but this one."""
        raise SlideboxError(f"The stage {self.name} cannot be narrowed to one class.")

    @property
    def floor(self) -> float | None:
        """If its scores are on a scale of their own: below this they are surely background."""
        return None

    @property
    def boundary(self) -> float | None:
        """If its scores are on a scale of their own: the threshold, where none is chosen."""
        return None
