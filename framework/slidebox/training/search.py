"""Choosing a classifier's parameters by cross-validation."""

from typing import Any

import numpy as np
from attrs import evolve, frozen

from slidebox.core.classifier import Classifier, TrainingSet
from slidebox.core.features import Rows
from slidebox.specs.spec import Search
from slidebox.support.progress import track


@frozen
class Candidate:
    """One combination of values, and its average precision on held-out windows."""

    values: dict[str, Any]
    mean: float
    deviation: float


def search(
    classifier: Classifier, settings: Search, examples: TrainingSet
) -> tuple[Classifier, list[Candidate]]:
    """The best variant of `classifier`, and how each did. Ties go to the one listed first."""
    from sklearn.metrics import average_precision_score

    variants = settings.variants(classifier)
    merits = []
    folds = examples.folds(settings.folds)
    for fitted, held in track(folds, "Cross-validating", len(folds)):
        part, rows = examples.subset(fitted), Rows(examples.rows[held])
        scores = (variant.fit(evolve(part, rounds_left=0)).score(rows) for _, variant in variants)
        merits.append([average_precision_score(examples.positive[held], s) for s in scores])
    means, deviations = np.mean(merits, axis=0).tolist(), np.std(merits, axis=0).tolist()
    results = zip((values for values, _ in variants), means, deviations, strict=True)
    return variants[int(np.argmax(means))][1], [Candidate(*result) for result in results]
