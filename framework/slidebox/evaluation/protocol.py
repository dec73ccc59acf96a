"""Protocol: from a detector's work on labelled images to figures."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from attrs import evolve, field, frozen

from slidebox.core.component import Component
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.detectors.detector import Detector
from slidebox.evaluation.counts import MatchCounts
from slidebox.evaluation.matching import Matches, assign, comparable
from slidebox.support.arrays import Array, Indices
from slidebox.support.errors import SlideboxError


@frozen(eq=False)
class Predictions:
    """Samples, with at least one object among them, and what was found in each."""

    samples: Sequence[Sample]
    found: Sequence[Detections] | None
    """Absent if no protocol needs whole images scanned."""
    detector: Detector | None = None
    """Absent if the detections were read from a file."""
    jobs: int | None = None
    classes: tuple[str, ...] = ()
    """If any are named, a hit must be of its object's class. If none are, labels play no part."""
    recorded_threshold: float | None = None
    """The operating point of detections that were read from a file."""
    counted_by: dict[Protocol, MatchCounts] = field(init=False, factory=dict)
    by_image: dict[Hashable, list[Any]] = field(init=False, factory=dict)

    @property
    def objects(self) -> int:
        """How many there are to find."""
        return sum(len(sample.objects) for sample in self.samples)

    @property
    def threshold(self) -> float | None:
        """The operating point, if there is one."""
        return self.detector.threshold if self.detector else self.recorded_threshold

    @property
    def crops(self) -> int:
        """How many of the samples are crops."""
        return sum(sample.crop for sample in self.samples)

    def of_class(self, name: str) -> Predictions:
        """The objects and the detections of one class."""
        samples = [sample.of_classes(name) for sample in self.samples]
        found = self.found and [each[each.labels == name] for each in self.found]
        return evolve(self, samples=samples, found=found, classes=())

    def per_image[Result](
        self, key: Hashable, work: Callable[[], Iterable[Result]]
    ) -> list[Result]:
        """What `work` gives for each sample in turn. It is kept, also for `resampled`."""
        if key not in self.by_image:
            self.by_image[key] = list(work())
        return self.by_image[key]

    def resampled(self, chosen: Indices) -> Predictions:
        """These samples, of which some may come twice."""
        found = self.found and [self.found[index] for index in chosen]
        drawn = evolve(self, samples=[self.samples[index] for index in chosen], found=found)
        drawn.by_image.update({key: [own[i] for i in chosen] for key, own in self.by_image.items()})
        return drawn

    def require_found(self) -> Sequence[Detections]:
        """`found`, for a protocol that needs it."""
        if self.found is None:
            raise TypeError("A protocol that reads detections must set `needs_detections`.")
        return self.found

    def require_detector(self) -> Detector:
        """`detector`, for a protocol that needs it."""
        if self.detector is None:
            raise SlideboxError("This protocol needs a model, not a file of detections.")
        return self.detector


@frozen(eq=False)
class Curve:
    """A line for the report."""

    title: str
    x_label: str
    y_label: str
    x: Array
    y: Array
    logarithmic: bool = False


@frozen(eq=False)
class Measures:
    """Figures by name, as fractions, and the curves behind them."""

    metrics: Mapping[str, float]
    curves: Sequence[Curve] = ()


class Protocol(Component, ABC):
    """One set of rules for measuring a detector."""

    kind = "protocol"
    headline: ClassVar[str]
    """The name of the figure that detectors are compared by."""
    lower_is_better: ClassVar[bool] = False
    needs_detections: ClassVar[bool] = True
    """False for protocols that score single windows themselves."""

    @abstractmethod
    def measure(self, predictions: Predictions) -> Measures:
        """The protocol's figures."""

    def match(self, sample: Sample, found: Detections) -> Matches:
        """What counts as a hit. By default: best score first, each object once, at IoU 0.5."""
        sample, boxes = comparable(sample, found)
        truth = assign(sample.geometry.overlap(boxes, sample.objects), 0.5)
        return Matches.of(truth, boxes, sample.ignore_regions)

    def judge(self, sample: Sample, found: Detections, classes: Sequence[str] = ()) -> Matches:
        """`match`, within each of `classes` if any are named.

        Where objects may be unlabelled, only errors on labelled ones count.
        """
        if classes:
            truth, ignored = np.full(len(found), -1), np.ones(len(found), np.bool_)
            for name in set(classes) & set(found.labels.tolist()):
                own, objects = found.labels == name, np.isin(sample.object_labels, ["", name])
                matches = self.match(sample.of_classes(name), found[own])
                truth[own] = np.append(np.flatnonzero(objects), -1)[matches.truth]
                ignored[own] = matches.ignored
            matches = Matches(truth, ignored)
        else:
            matches = self.match(sample, found)
        if sample.background:
            return matches
        sample, boxes = comparable(sample, found)
        inside = sample.geometry.share_inside(boxes, sample.objects)
        around = sample.geometry.share_inside(sample.objects, boxes).T
        elsewhere = np.maximum(inside, around).max(axis=1, initial=0) < 0.5
        return Matches(matches.truth, matches.ignored | (elsewhere & ~matches.hits))

    def judge_singly(self, sample: Sample, found: Detections) -> Array:
        """1 for a hit, 0 for a false alarm and NaN for neither, as if each were the only one."""
        each = [self.judge(sample, found[index : index + 1]) for index in range(len(found))]
        return np.array([np.nan if one.ignored[0] else one.hits[0] for one in each], np.float64)

    def counts(self, predictions: Predictions) -> MatchCounts:
        """What the threshold is chosen on. It is counted only once."""
        if self not in predictions.counted_by:
            predictions.counted_by[self] = self.count_matches(predictions)
        return predictions.counted_by[self]

    def count_matches(self, predictions: Predictions) -> MatchCounts:
        """The work behind `counts`. A protocol of single windows replaces it."""
        pairs = zip(predictions.samples, predictions.require_found(), strict=True)
        judged = predictions.per_image(
            (self, "matches"),
            lambda: ((f.scores, self.judge(s, f, predictions.classes)) for s, f in pairs),
        )
        return MatchCounts.of(judged, predictions.objects, predictions.crops)
