"""Partial least squares."""

from collections.abc import Callable, Mapping
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import AffineMap, Array, Pipeline, Reducer, Rows, TrainingSet, parameter
from slidebox.components import Mask, ordered_map
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.reducers.nipals import Directions, PlsRegression, nipals
from slidebox_plugins.reducers.standardise import require_enough_features

FALSE_POSITIVE_RATES = np.logspace(-3, -1, 9)
AS_GOOD = 1.01
"""A miss rate within this ratio of another is no worse."""


@frozen(kw_only=True)
class Pls(Reducer):
    """The directions that covary most with the class, of standardised features.

    "auto" starts from `max_components`, and takes fewer for as long as a cross-validated linear
    SVM misses no more objects at low rates of false positives. "press" is the paper's rule, after
    Abdi: variable l is kept while PRESS(l), the cross-validated squared error, is under
    RESS(l - 1), the error on the training set with one variable fewer. It can keep too few to
    detect well.
    """

    name = "pls"

    components: int | Literal["auto", "press"] = parameter(
        "auto", "How many latent variables, or the rule that chooses.", at_least=1
    )
    directions: Directions = parameter(
        "weights",
        "Project on the orthonormal weights, or on the rotations. Those give uncorrelated "
        "variables, of which a classifier overfits the later ones.",
    )
    max_components: int = parameter(40, "The most that a rule tries.", at_least=1, at_most=1000)
    folds: int = parameter(3, "Parts for a rule's cross-validation.", at_least=2, at_most=20)

    def check(self, pipeline: Pipeline) -> None:
        require_enough_features(
            self.components if isinstance(self.components, int) else 1, pipeline
        )

    def fit(self, examples: TrainingSet) -> AffineMap:
        if isinstance(self.components, int):
            return nipals(examples, self.components).first(self.components, self.directions)
        model = nipals(examples, self.max_components)
        rule = self._by_miss_rate if self.components == "auto" else self._by_press
        return model.first(rule(model, examples), self.directions)

    def restore(self, arrays: Mapping[str, Array], width: int) -> AffineMap:
        return AffineMap.restore(arrays, width)

    def _by_miss_rate(self, model: PlsRegression, examples: TrainingSet) -> int:
        """From the top down, since too few variables cost far more than too many.

        The lowest miss rate of all would mislead: mined negatives are those that the last model
        got wrong, so they favour any count that is unlike it.
        """
        steps = np.arange(2 * np.log2(model.width) + 1)
        counts = sorted({max(1, round(model.width / 2 ** (step / 2))) for step in steps})[::-1]

        def miss_rates(fitted: TrainingSet, held: TrainingSet) -> Array:
            onto = nipals(fitted, model.width).first(model.width, self.directions)
            seen, unseen = onto.apply(fitted.rows), onto.apply(held.rows)
            svms = (LinearSvm().fit(fitted.reduced(seen[:, :count])) for count in counts)
            scores = (svm.score(Rows(unseen[:, : len(svm.weights)])) for svm in svms)
            return np.array([_soft_misses(each, held.positive) for each in scores])

        misses = self._over_folds(miss_rates, examples)
        worse = misses > AS_GOOD * np.minimum.accumulate(misses)
        return int(counts[np.argmax(np.append(worse, True)) - 1 if misses.any() else 0])

    def _by_press(self, model: PlsRegression, examples: TrainingSet) -> int:
        def squared_errors(fitted: TrainingSet, held: TrainingSet) -> Array:
            errors = nipals(fitted, model.width).squared_errors(held)
            return np.pad(errors, (0, model.width + 1 - len(errors)), "edge")

        helps = self._over_folds(squared_errors, examples)[1:] < model.squared_errors(examples)[:-1]
        return max(1, int(np.argmin(np.append(helps, False))))

    def _over_folds(
        self, errors: Callable[[TrainingSet, TrainingSet], Array], examples: TrainingSet
    ) -> Array:
        """The sum of `errors(fitted, held_out)`."""
        folds = examples.folds(self.folds)
        each = ordered_map(lambda fold: errors(*map(examples.subset, fold)), folds, examples.jobs)
        return np.asarray(np.sum(list(each), axis=0))


def _soft_misses(scores: Array, positive: Mask) -> float:
    """The objects under each rate's threshold. A near miss counts in part, which settles ties."""
    if positive.all():
        return 0.0
    thresholds = np.quantile(scores[~positive], 1 - FALSE_POSITIVE_RATES)
    return float((1 - np.tanh(2 * (scores[positive, None] - thresholds))).sum() / 2)
