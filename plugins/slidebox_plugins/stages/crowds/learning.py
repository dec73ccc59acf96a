"""Weights for the evidence of a crowd, learned along the path of a faultless search."""

from collections.abc import Iterator, Sequence

import numpy as np
from attrs import evolve

from slidebox import Array, Detections, Sample, SlideboxError
from slidebox.boxes import centres
from slidebox.components import StageData, ordered_map, track
from slidebox_plugins.stages.crowds.crowd import Crowd

ON, CLOSE, OFF = 0.36, 0.52, 0.9
"""Distances from an object, in its sizes: of positives, of its own candidate, and of negatives."""
EARLY, LAST = 60, 400
"""The most negatives before each object is accepted, and after the last."""
MOST_INSTANTS = 200


def held_out_candidates(data: StageData) -> list[tuple[Sample, Detections]]:
    """Each half of the instants is scanned by what the other half teaches.

    The real scan is surer of its own training data than it will be of any other.
    """
    from slidebox.training import bootstrap  # detection needs none of training

    shown = [index for index, sample in enumerate(data.samples) if len(sample.objects)]
    if len(shown) < 2:
        raise SlideboxError("explain-away needs at least two instants with objects.")
    middle, every = shown[len(shown) // 2], -(-len(data.samples) // MOST_INSTANTS)
    halves = data.samples[:middle], data.samples[middle:]
    pairs: list[tuple[Sample, Detections]] = []
    for learned, held in (halves, halves[::-1]):
        half = evolve(data, pipeline=data.detector.pipeline, samples=learned, quiet=True)
        scan, held = bootstrap(half).detector, held[::every]
        scan = evolve(scan, stages=data.detector.stages, cut=data.detector.cut)
        found = ordered_map(scan.candidates, (sample.image for sample in held), data.jobs)
        pairs += zip(held, track(found, "Scanning", len(held)), strict=True)
    return [(sample, found) for sample, found in pairs if len(found)]


def examples(
    crowd: Crowd, sample: Sample, size: Sequence[float], rng: np.random.Generator
) -> Iterator[tuple[Array, Array]]:
    """Rows of evidence and their truth, as the objects are accepted from the surest down."""

    def distances(boxes: Array) -> Array:
        return np.asarray(np.linalg.norm(centres(boxes)[:, None] / size - crowd.points, axis=2))

    gaps, scores = distances(sample.objects), crowd.evidence[:, 0]
    minable = (distances(sample.ignore_regions) >= OFF).all(axis=0) & sample.background
    own = np.where(gaps <= CLOSE, scores, -np.inf)
    order = [each for each in np.argsort(-own.max(axis=1)) if own[each].max() > -np.inf]
    waiting = np.ones(len(gaps), np.bool_)
    for turn in (*order, None):
        negatives = np.flatnonzero(crowd.open & minable & (gaps[waiting] >= OFF).all(axis=0))
        most = LAST if turn is None else min(EARLY, len(negatives) // 6)
        negatives = rng.permutation(negatives)[:most]
        yield crowd.evidence[negatives], np.zeros(len(negatives), np.bool_)
        if turn is not None:
            positives = crowd.open & (gaps[turn] <= max(ON, gaps[turn].min()))
            yield crowd.evidence[positives], np.ones(positives.sum(), np.bool_)
            crowd.accept(int(own[turn].argmax()))
            waiting[turn] = False


def logistic_weights(rows: Array, truth: Array) -> Array:
    """A weight for each column, and then the bias."""
    from sklearn.linear_model import LogisticRegression

    if truth.all() or not truth.any():
        raise SlideboxError(
            "explain-away needs both objects and background among the scan's candidates. Give it "
            "more instants, and a suppressor that passes on more."
        )
    mean, spread = rows.mean(axis=0), rows.std(axis=0).clip(min=0.01)
    model = LogisticRegression(max_iter=1000).fit((rows - mean) / spread, truth)
    weights = model.coef_[0] / spread
    return np.append(weights, model.intercept_[0] - weights @ mean)
