"""The shape of an experiment spec."""

import itertools
import math
from typing import Any, Literal

from attrs import Factory, frozen

from slidebox.core.classifier import Classifier
from slidebox.core.component import ParameterError, parameter, under_key
from slidebox.core.pipeline import Pipeline
from slidebox.core.settings import Augmentation, Training
from slidebox.core.suppressor import Suppressor
from slidebox.data.source import Source
from slidebox.detectors.stage import Stage
from slidebox.detectors.turned_stages import upright_pipeline
from slidebox.evaluation.protocol import Protocol
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure, unstructure


@frozen
class Data:
    """What to learn from, and what to measure on."""

    train: tuple[Source, ...] = parameter((), "Sources to train and validate on.")
    test: tuple[Source, ...] = parameter((), "Sources for the reported figures only.")
    label: str | tuple[str, ...] | None = parameter(
        None, "The class to detect, if there are several; or a list, for a stage that names them."
    )
    validation: float = parameter(
        0.15, "The share of training images held back to set the threshold.", at_least=0, below=1
    )
    folds: int = parameter(
        0,
        "In place of that: hold so many parts back in turn, and train the model on all images.",
        at_least=0,
        at_most=20,
    )
    held_together: int = parameter(
        1,
        "Hold images back in runs of this many. With 1, those that look alike stay together.",
        at_least=1,
    )

    def __attrs_post_init__(self) -> None:
        if self.folds == 1:
            raise ParameterError("folds", "must be 0, or at least 2.")


@frozen
class Search:
    """Parameters of the classifier to choose by cross-validation, with an image in one fold."""

    values: dict[str, tuple[Any, ...]] = parameter(
        Factory(dict), "For each parameter, such as C, the values to try in every combination."
    )
    folds: int = parameter(3, "How many parts the examples are split into.", at_least=2, at_most=20)

    def variants(self, classifier: Classifier) -> list[tuple[dict[str, Any], Classifier]]:
        combinations = itertools.product(*self.values.values())
        changes = [dict(zip(self.values, values, strict=True)) for values in combinations]
        table = unstructure(classifier)
        return [(change, structure(table | change, Classifier)) for change in changes]

    def __attrs_post_init__(self) -> None:
        if not 1 <= (count := math.prod(map(len, self.values.values()))) <= 1000:
            raise ParameterError("values", f"must make 1 to 1,000 combinations, not {count:,}.")


@frozen
class Threshold:
    """How the operating threshold is chosen on the validation images."""

    rule: Literal["f-score", "cost", "false-alarms", "even-odds"] = parameter(
        "f-score",
        "The best F-score, the least cost, a rate of false alarms, or probability 0.5, which for "
        "raw scores is the classifier's own boundary.",
    )
    beta: float = parameter(1.0, "f-score: the weight of recall against precision.", above=0)
    miss_cost: float = parameter(1.0, "cost: the cost of a miss, in false alarms.", above=0)
    per_image: float = parameter(0.1, "false-alarms: the most allowed per image.", at_least=0)


@frozen
class Evaluation:
    """How the detector is measured."""

    protocols: tuple[Protocol, ...] = parameter(
        help="The first also decides what counts as a hit for the threshold and the report."
    )

    def __attrs_post_init__(self) -> None:
        names = [protocol.name for protocol in self.protocols]
        if not names or len(set(names)) < len(names):
            raise ParameterError("protocols", "must name at least one protocol, and each once.")


@frozen
class Report:
    """What report.html shows beyond the pictures that cost little."""

    extras: tuple[Literal["t-sne", "learning-curve", "animation", "components"], ...] = parameter(
        (), "Costly pictures; components shows the first two of PLS beside those of PCA."
    )


@frozen(kw_only=True)
class Spec(Pipeline):
    """A whole experiment."""

    seed: int = parameter(0, "The same seed gives the same model.", at_least=0, below=2**32)
    data: Data = parameter(Factory(Data), "What to learn from, and what to measure on.")
    training: Training = parameter(Factory(Training), "How examples are gathered.")
    stages: tuple[Stage, ...] = parameter((), "What follows the scan, in order.")
    final_suppressor: Suppressor | None = parameter(
        None, "For the boxes that the stages leave; the scan's if left out."
    )
    range: tuple[float, float] | None = parameter(
        None, "The pixel values to read as black and white; measured on deep images if left out."
    )
    search: Search = parameter(Factory(Search), "Parameters to choose by cross-validation.")
    scores: Literal["raw", "probability"] = parameter(
        "raw", "The classifier's own scores, or probabilities calibrated on the validation images."
    )
    threshold: Threshold = parameter(Factory(Threshold), "How the threshold is chosen.")
    evaluation: Evaluation = parameter(help="How the detector is measured.")
    report: Report = parameter(Factory(Report), "What the report shows.")

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        try:
            self.search.variants(self.classifier)
        except SlideboxError as error:
            raise ParameterError("search.values", str(error)) from None
        scanning = all(protocol.needs_detections for protocol in self.evaluation.protocols)
        validating = [stage.name for stage in self.stages if stage.needs_validation]
        if self.data.folds and (validating or self.training.until_no_gain or not scanning):
            causes = ", ".join([*validating, "training.until_no_gain"])
            raise ParameterError("data.folds", f"must be 0 with {causes} or protocols of windows.")
        validated = self.data.validation or self.data.folds
        calibrated = self.scores != "raw" and not self.gives_log_odds
        if not validated and (calibrated or self.training.until_no_gain):
            reason = "must be above 0 for probabilities and for training.until_no_gain."
            raise ParameterError("data.validation", reason)
        if validating and not (validated and scanning):
            reason = "needs validation images, and protocols that scan whole images."
            raise ParameterError("stages", f"{validating[0]} {reason}")
        if not self.scanner.geometry.planar and self.training.augment != Augmentation():
            raise ParameterError("training.augment", "works on single images only.")
        if self.final_suppressor and not self.stages:
            raise ParameterError("final_suppressor", "has no stages to follow.")
        if self.range and not self.range[0] < self.range[1]:
            raise ParameterError("range", "must be the lower value and then the higher.")
        for index, stage in enumerate(self.stages):
            with under_key(f"stages[{index}]"):
                stage.check(
                    self.pipeline if stage.takes_turned else upright_pipeline(self.pipeline)
                )

    @property
    def names_classes(self) -> bool:
        """Whether a stage tells classes apart."""
        return any(stage.names_classes for stage in self.stages)

    @property
    def gives_log_odds(self) -> bool:
        """Whether the last stage that changes scores makes them log-odds."""
        return next((s.gives_log_odds for s in self.stages[::-1] if not s.keeps_scores), False)

    @property
    def pipeline(self) -> Pipeline:
        """The scan's parts alone."""
        return Pipeline(**self.parts(), window=self.window)  # type: ignore[arg-type]  # by key
