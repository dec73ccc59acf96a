"""Volumes that compete for the same evidence, accepted one at a time."""

from collections.abc import Mapping, Sequence
from typing import ClassVar, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import Array, Detections, Pipeline, Planes, Sample, SlideboxError, Stage, parameter
from slidebox.components import (
    PlattScaling,
    ScannedImage,
    StageData,
    learned,
    ordered_map,
    stored_array,
)
from slidebox_plugins.protocols.moda import Moda
from slidebox_plugins.scanners.sliding_box import Instant, SlidingBox
from slidebox_plugins.stages.crowds.background import empty_views
from slidebox_plugins.stages.crowds.crowd import EVIDENCE, WITHOUT_BACKGROUND, Crowd
from slidebox_plugins.stages.crowds.learning import examples, held_out_candidates, logistic_weights

FLOOR, HOPELESS = -4.0, -12.0
"""Log-odds: of the least object, and of a candidate that is not looked at again."""
STALE = 0.12
"""A background no longer fits if this share of a view differs from it, outside the objects."""
BACKGROUND_INSTANTS = 25
PRIOR = 20
"""How many detections it takes to outweigh the weights' own log-odds."""
LAWS_OF_IMAGES = (
    *("spec-round-trip", "sound-detections", "keeps-the-object", "files"),
    *("declared-scores", "declared-count", "order"),
    *("input-untouched", "threads", "onnx", "repeatable-fit", "save-and-load"),
)


@frozen(kw_only=True)
class ExplainAway(Stage):
    """For the sliding box: accepts the likeliest volume, rescores the others, and goes on.

    It weighs the scan's score with how many views see a volume, which objects hide it or share
    its windows, and the foreground that they leave unexplained. Scores are log-odds. It should get
    nearly every box, so give the spec's suppressor a small radius.
    """

    name = "explain-away"
    gives_log_odds = True

    background: bool = parameter(
        True, "Learn how the empty site looks. An instant that no longer fits it does without."
    )

    backgrounds: tuple[Planes, ...] = learned(())
    weights: Array | None = learned()
    """Of the evidence and a bias: without the background, and with it."""

    exemptions: ClassVar[dict[str, str]] = dict.fromkeys(
        LAWS_OF_IMAGES, "It takes the volumes of a sliding box, not boxes in an image."
    )

    @property
    def floor(self) -> float:
        return FLOOR

    @property
    def boundary(self) -> float:
        return 0.0

    def check(self, pipeline: Pipeline) -> None:
        if not isinstance(pipeline.scanner, SlidingBox):
            raise ValueError("explain-away needs the scanner sliding-box.")

    def cut(self, data: StageData) -> float:
        """Under the scan's floor, which an object in a few views or behind others may not reach."""
        scorer = data.detector.window_scorer
        return 2 * scorer.floor - scorer.boundary

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        assert self.weights is not None, "it is not fitted"
        found, instant = found.ranked(), _instant(scanned)
        if len(self.backgrounds) == len(instant.pictures):
            objects = _accepted(
                found, crowd := Crowd(found, instant, self.backgrounds), self.weights[1]
            )
            if crowd.unexplained < STALE:
                return objects
        return _accepted(found, Crowd(found, instant, ()), self.weights[0])

    def fit(self, data: StageData) -> Self:
        some = data.samples[:: -(-len(data.samples) // BACKGROUND_INSTANTS)]
        instants = (_instant(data.detector.open(sample.image)) for sample in some)
        objects = np.vstack([sample.objects for sample in data.samples])
        backgrounds = empty_views(instants, some, objects) if self.background else ()
        return evolve(
            self,
            backgrounds=backgrounds,
            weights=_weights(data, held_out_candidates(data), backgrounds),
        )

    def arrays(self) -> dict[str, Array]:
        assert self.weights is not None, "it is not fitted"
        views = {f"background{view}": planes for view, planes in enumerate(self.backgrounds)}
        return {"weights": self.weights, **views}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        names = [f"background{view}" for view in range(len(arrays) - 1)]
        backgrounds = tuple(stored_array(arrays, name, (3, None, None), np.uint8) for name in names)
        if not all(planes.size for planes in backgrounds):
            raise SlideboxError("a background is empty")
        weights = stored_array(arrays, "weights", (2, len(EVIDENCE) + 1), np.float64)
        return evolve(self, backgrounds=backgrounds, weights=weights)


def _instant(scanned: ScannedImage) -> Instant:
    scene = scanned.scene()
    assert isinstance(scene, Instant), "`check` asks for the sliding box"
    return scene


def _accepted(found: Detections, crowd: Crowd, weights: Array) -> Detections:
    chosen, odds = list[int](), list[float]()
    while crowd.open.any():
        scores = np.where(crowd.open, crowd.evidence @ weights[:-1] + weights[-1], -np.inf)
        if scores[best := int(scores.argmax())] < FLOOR:
            break
        chosen, odds = [*chosen, best], [*odds, scores[best]]
        crowd.open &= scores > HOPELESS
        crowd.accept(best)
    return evolve(found[np.array(chosen, np.int64)], scores=odds)


def _weights(
    data: StageData, pairs: Sequence[tuple[Sample, Detections]], backgrounds: Sequence[Planes]
) -> Array:
    """Learned from single candidates, then calibrated on what the whole search accepts."""

    def rows_of(index: int) -> list[tuple[Array, Array]]:
        sample, found = pairs[index]
        instant, rng = _instant(data.detector.open(sample.image)), data.generator("crowd", index)
        crowd = Crowd(found, instant, backgrounds)
        return list(examples(crowd, sample, instant.site.layout.size, rng))

    parts = [p for each in ordered_map(rows_of, range(len(pairs)), data.jobs) for p in each]
    rows = np.vstack([np.empty((0, len(EVIDENCE))), *(part[0] for part in parts)])
    truth = np.concatenate([np.empty(0, np.bool_), *(part[1] for part in parts)])
    plain = rows * (np.arange(len(EVIDENCE)) < WITHOUT_BACKGROUND)
    weights = np.array([logistic_weights(plain, truth), logistic_weights(rows, truth)])

    def judged(pair: tuple[Sample, Detections]) -> list[Array]:
        sample, found = pair
        instant, tables = _instant(data.detector.open(sample.image)), []
        for views, own in zip(((), backgrounds), weights, strict=True):
            objects = _accepted(found, Crowd(found, instant, views), own).ranked()
            matches = Moda().match(sample, objects)
            tables.append(np.column_stack([objects.scores, matches.hits])[~matches.ignored])
        return tables

    for own, tables in zip(
        weights, zip(*ordered_map(judged, pairs, data.jobs), strict=True), strict=True
    ):
        scores, hits = np.vstack(tables).T
        platt = PlattScaling.fit(scores, hits > 0, PRIOR)
        own *= platt.slope
        own[-1] += platt.offset
    return weights
