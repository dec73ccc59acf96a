"""Naming the class of each box, or rejecting it."""

import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import Array, Boxes, Detections, Pipeline, Sample, SlideboxError, iou, parameter
from slidebox.boxes import share_inside
from slidebox.components import Mask, ScannedImage, StageData, learned, stored_array
from slidebox.tracing import TracedDetections, TracedPicture, constant
from slidebox_plugins.stages.crops.examples import MIRRORED, PLAIN, TURNED, jittered, ramp
from slidebox_plugins.stages.crops.kernel_ridge import KernelRidge
from slidebox_plugins.stages.crops.stage import CropStage
from slidebox_plugins.stages.crops.suppression import winners
from slidebox_plugins.suppressors import traced

SHARPNESS = 8.0
"""Turns the regression's outputs, which aim at 0 and 1, into log-odds."""
SUREST = 8.0
UNSURE = 0.2, 0.8
"""A box whose best output is in this range is also looked at in each symmetry that was learned."""
INSIDE = 0.85
"""The share of a box that lies in another, from which it is a part of it."""
OFTEN = 0.1
COPIES_OF_FALSE_ALARMS = 4


@frozen(kw_only=True)
class Classify(CropStage):
    """Names the class of each box or rejects it, by kernel ridge regression on the crop's features.

    An object gets one label, unless the training labels often put those classes on each other.
    It learns from well-placed boxes, so it usually follows `locate`.
    """

    name = "classify"
    names_classes = True
    spreads = 0.03, 0.03, 0.03, 0.06, 0.06, 0.06, 0.06, 0.09, 0.09, 0.3
    object_share = 0.7

    examples: int = parameter(1000, "Crops to learn from.", at_least=50, at_most=10_000)
    components: int = parameter(
        128, "Principal components for the Gaussian part of the kernel.", at_least=1, at_most=2048
    )
    ridge: float = parameter(0.02, "Higher is smoother.", at_least=0.001, at_most=1000)
    earlier: float = parameter(
        0.0, "The weight of the score that a box comes with, as log-odds.", at_least=0, below=1
    )
    overlap: float = parameter(
        0.45, "A box whose IoU with a better one is higher is dropped.", at_least=0, at_most=1
    )
    keep: str | None = parameter(None, "The one class to report; all if left out.")

    classes: tuple[str, ...] = learned(())
    together: Mask | None = learned()
    """For each pair of classes, whether one may lie inside the other."""
    regression: KernelRidge | None = learned()

    @property
    def labels(self) -> tuple[str, ...]:
        return self.classes if self.keep is None else (self.keep,)

    def only(self, label: str) -> Self:
        return evolve(self, keep=label)

    @property
    def classes_nest(self) -> bool:
        return self.together is None or bool(self.together.any())

    def fit(self, data: StageData) -> Self:
        classes = tuple(sorted({str(n) for s in data.samples for n in s.object_labels} - {""}))
        classes = classes or (data.detector.label,)
        samples = [_with_names(sample, classes) for sample in data.samples]
        stage, together = super().fit(data), _found_together(samples, classes)
        examples = stage.gather(evolve(data, samples=samples), classes)
        # A box on two objects of classes that exclude each other is of the one that it fits best.
        overlaps, best = examples.overlaps, examples.overlaps.argmax(axis=1)
        targets = ramp(overlaps, 0.4, 0.6) * (together | np.eye(len(classes), dtype=np.bool_))[best]
        # A new object is less like a class's few examples than they are like themselves.
        labels = np.concatenate([sample.object_labels for sample in samples])
        targets *= 1 + 0.5 / (labels[:, None] == np.array(classes)).sum(axis=0)
        for_plain_rows, rng = stage.standardise(examples.rows), data.generator("components")
        fitted = KernelRidge.fit(examples.rows, targets, self.components, self.ridge, rng)
        fitted = evolve(fitted, first=for_plain_rows(fitted.first))
        return evolve(stage, classes=classes, together=together, regression=fitted)

    def _others(self, found: Boxes, sample: Sample, count: int, rng: np.random.Generator) -> Boxes:
        wrong = found[iou(found, sample.objects).max(axis=1, initial=0) < 0.5]
        return jittered(np.tile(wrong, (COPIES_OF_FALSE_ALARMS, 1))[:count], 0.03, rng)

    def arrays(self) -> dict[str, Array]:
        assert self.regression and self.together is not None, "it is not fitted"
        names = np.frombuffer(json.dumps(self.classes).encode(), np.uint8)
        own = {"classes": names, "together": self.together}
        return super().arrays() | self.regression.arrays() | own

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        stage = super().restore(arrays)
        names = json.loads(stored_array(arrays, "classes", (None,), np.uint8).tobytes())
        if not (isinstance(names, list) and names and all(isinstance(n, str) for n in names)):
            raise SlideboxError("its classes are not a list of names")
        return evolve(
            stage,
            classes=tuple(names),
            together=stored_array(arrays, "together", (len(names),) * 2, np.bool_),
            regression=KernelRidge.restore(arrays, stage.row_length, len(names)),
        )

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        assert self.regression and self.together is not None, "it is not fitted"
        picture, found = self.picture(scanned), found.ranked()
        outputs = self.per_box(self.regression.predict, picture, found.boxes, scanned.threads)
        unsure = _unsure(outputs)
        for symmetry in self._symmetries if unsure.any() else ():
            boxes, predict = found.boxes[unsure], self.regression.predict
            outputs[unsure] += self.per_box(predict, picture, boxes, scanned.threads, symmetry)
        outputs[unsure] /= 1 + len(self._symmetries)
        index, classes = np.nonzero(self._unbeaten(outputs))
        scores = self._log_odds(outputs.astype(float), found.scores, index, classes, self._rivals)
        named = Detections(found.boxes[index], scores, np.array(self.classes)[classes])
        named = named[np.unique(winners(named.boxes, scores, classes, self._limits))]
        return named if self.keep is None else named[named.labels == self.keep]

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        assert self.regression, "it is not fitted"
        plain, *others = (
            self.regression.predict(self.traced_rows(picture, found.boxes, symmetry))
            for symmetry in (PLAIN, *self._symmetries)
        )
        outputs = np.where(_unsure(plain)[:, None], sum(others, plain) / (1 + len(others)), plain)
        index, classes = np.nonzero(self._unbeaten(outputs))
        scores = self._log_odds(outputs, found.scores, index, classes, constant(self._rivals))
        named = TracedDetections(found.boxes[index], scores, classes).ranked()
        named = named[traced.winners(named, self._limits) == named.places]
        if self.keep is None:
            return named
        named = named[named.classes == self.classes.index(self.keep)]
        return TracedDetections.of(named.boxes, named.scores)

    @property
    def _symmetries(self) -> list[Array]:
        return [MIRRORED] * self.mirror + [TURNED, -PLAIN] * self.turns

    @cached_property
    def _rivals(self) -> Mask:
        """For each pair of classes, whether a box can have only one of them."""
        assert self.together is not None, "it is not fitted"
        return ~self.together | np.eye(len(self.classes), dtype=np.bool_)

    @cached_property
    def _limits(self) -> Array:
        assert self.together is not None, "it is not fitted"
        of_union = np.where(self._rivals, self.overlap, 1)
        return np.dstack([of_union, np.where(self.together, 1, INSIDE)])

    def _unbeaten(self, outputs: Array) -> Any:
        """For each box and class, whether no rival has a higher output."""
        if self._rivals.all():
            return outputs == outputs.max(axis=1, keepdims=True)
        return ~((outputs[:, None] > outputs[:, :, None]) & self._rivals).any(axis=2)

    def _log_odds(
        self, outputs: Array, before: Array, index: Array, classes: Array, rivals: Mask
    ) -> Array:
        """Of these boxes with these classes."""
        own = outputs.reshape(-1)[index * len(self.classes) + classes]
        outputs, rivals = outputs[index], rivals[classes]
        # The chance of an object, times that of this class among its rivals.
        share = 1 / (np.exp((SHARPNESS * (outputs - own[:, None])).clip(max=0)) * rivals).sum(1)
        odds = SHARPNESS * (own - 1 + (outputs * rivals).sum(axis=1)) - np.log(share)
        odds += self.earlier * (before[index].clip(-SUREST, SUREST) - odds)
        # The odds of share * expit(odds), in a form that keeps its digits near 1.
        log_odds: Array = np.log(share / (1 - share + np.exp(-odds.clip(-30, 30))))
        return log_odds


def _unsure(outputs: Array) -> Any:
    best = outputs.max(axis=1)
    return (best > UNSURE[0]) & (best < UNSURE[1])


def _with_names(sample: Sample, classes: Sequence[str]) -> Sample:
    """A box without a class is of the only one, and is ignored if there are several."""
    unnamed = sample.labels == ""
    ignored = sample.ignored | unnamed & (len(classes) > 1)
    return evolve(sample, labels=np.where(unnamed, classes[0], sample.labels), ignored=ignored)


def _found_together(samples: Sequence[Sample], classes: Sequence[str]) -> Mask:
    """For each pair of classes, whether the objects of one often lie inside those of the other."""
    inside, totals = np.zeros((len(classes),) * 2), np.zeros(len(classes))
    for sample in samples:
        own = sample.object_labels[:, None] == np.array(classes)
        for index, box in enumerate(sample.objects[:, None]):
            around = share_inside(box, sample.objects)[0] > INSIDE
            around[index] = False
            inside[own[index]] += own[around].any(axis=0)
        totals += own.sum(axis=0)
    often = inside >= np.maximum(OFTEN * totals, np.minimum(totals, 2))[:, None]
    return np.asarray(often | often.T)
