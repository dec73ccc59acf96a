"""The shape of an experiment spec."""

import itertools
import math
from typing import Any, Literal

from attrs import Factory, evolve, frozen

from slidebox.core.classifier import Classifier
from slidebox.core.component import ParameterError, parameter
from slidebox.core.descriptor import Descriptor
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import Reducer
from slidebox.core.scanner import Scanner
from slidebox.core.suppressor import Suppressor
from slidebox.core.window import Window
from slidebox.data.format import DataFormat
from slidebox.evaluation.protocol import Protocol
from slidebox.specs.structure import structure, unstructure
from slidebox.support.errors import SlideboxError


@frozen
class Source:
    """One file or folder of labelled images."""

    path: str = parameter(".", "The label file or folder, relative to the data folder.")
    format: DataFormat | None = parameter(None, "Recognised from the path if left out.")
    split: str | None = parameter(None, "One of the data set's own splits.")
    without: str | None = parameter(None, "A split whose images are left out.")
    background: bool = parameter(
        True, "Take negatives from around the boxes. Turn off if some objects are unlabelled."
    )


@frozen
class Data:
    """What to learn from, and what to measure on."""

    train: tuple[Source, ...] = parameter((), "Sources to train and validate on.")
    test: tuple[Source, ...] = parameter((), "Sources for the reported figures only.")
    label: str | None = parameter(None, "The class to detect; needed if there are several.")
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
        1, "Hold images back in runs of this many, where neighbours are alike.", at_least=1
    )

    def __attrs_post_init__(self) -> None:
        if self.folds == 1:
            raise ParameterError("folds", "must be 0, or at least 2.")


@frozen
class Augmentation:
    """Changes to jittered copies and to negatives, by up to these amounts. For 2D images."""

    rotation: float = parameter(0.0, "In degrees.", at_least=0, at_most=180)
    stretch: float = parameter(0.0, "Of the width, as a share.", at_least=0, at_most=1)
    blur: float = parameter(
        0.0, "1 halves the resolution. Half the copies stay sharp.", at_least=0, at_most=4
    )
    lighting: float = parameter(0.0, "Of gamma and contrast, as a share.", at_least=0, at_most=4)
    noise: float = parameter(
        0.0, "As a share of the patch's contrast. Half the copies get none.", at_least=0, at_most=4
    )
    negatives: float = parameter(
        0.6,
        "The share of the negatives that are changed too, at most that of the positives.",
        at_least=0,
        at_most=1,
    )
    grey: float = parameter(
        0.0,
        "The share of all training images that lose their colour.",
        at_least=0,
        at_most=1,
    )

    @property
    def warps(self) -> bool:
        return any((self.rotation, self.stretch, self.blur, self.lighting, self.noise))


@frozen
class Training:
    """How examples are gathered."""

    mirror: bool = parameter(True, "Also learn each object's mirror image.")
    jitter: int = parameter(0, "Moved and resized copies of each object.", at_least=0, at_most=1000)
    shift: float = parameter(
        0.05, "The largest move, as a share of the box's shorter side.", at_least=0, at_most=1
    )
    zoom: float = parameter(0.04, "The largest change of size, as a share.", at_least=0, at_most=1)
    augment: Augmentation = parameter(Factory(Augmentation), "Further changes to the copies.")
    max_positives: int = parameter(20_000, "Copies are dropped first to meet this.", at_least=1)
    random_negatives: int | Literal["balanced"] = parameter(
        5000,
        "Negatives for the first fit; balanced takes as many as there are positives.",
        at_least=1,
    )
    rounds: int = parameter(
        3, "Rounds of hard negatives; one that finds none ends them.", at_least=0, at_most=100
    )
    until_no_gain: bool = parameter(
        False, "End the rounds when validation stops improving, and keep the best."
    )
    per_image: int = parameter(50, "Hard negatives from one image in one round.", at_least=1)
    spacing: float = parameter(
        1.0,
        "Hard negatives overlap each other by at most this IoU; lower is more varied.",
        at_least=0,
        at_most=1,
    )
    parts: bool = parameter(False, "Where background is off, still mine inside the objects.")
    per_round: int = parameter(5000, "Hard negatives in one round.", at_least=1)
    max_negatives: int = parameter(15_000, "The easiest are dropped to meet this.", at_least=1)
    negative_overlap: float = parameter(
        0.3, "A window is background if its IoU with every object is lower.", above=0, at_most=1
    )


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


@frozen(kw_only=True)
class LaterStage:
    """A costlier detector, trained alike, that scores only the boxes which survive the scan."""

    window: Window | None = parameter(None, "The spec's own if left out.")
    descriptor: Descriptor = parameter(help="Turns pixels into features.")
    reducer: Reducer | None = parameter(None, "Turns many features into few.")
    classifier: Classifier = parameter(help="Turns features into a score.")
    scanner: Scanner | None = parameter(None, "The spec's own if left out.")
    negatives: Literal["scanned", "survivors"] = parameter(
        "scanned", "Mine with its own scan, or, far faster, among what the first scan passes on."
    )
    suppressor: Suppressor | None = parameter(
        None, "For the final boxes, so that the spec's own can leave more; that one if left out."
    )
    training: Training | None = parameter(None, "The spec's own if left out.")
    weight: float = parameter(
        1.0, "How many times as much as the scan's its score counts.", above=0, at_most=1000
    )
    survivors: float = parameter(
        8.0,
        "How many boxes get a second score, in an average validation image.",
        above=0,
        at_most=10_000,
    )


@frozen
class Threshold:
    """How the operating threshold is chosen on the validation images."""

    rule: Literal["f-score", "cost", "false-alarms"] = parameter(
        "f-score", "The best F-score, the least cost, or a rate of false alarms."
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
    rescoring: LaterStage | None = parameter(None, "A later stage for the boxes that survive.")
    refine: bool = parameter(
        False, "Learn to move boxes onto the object, by the last stage's features."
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
        if self.data.folds and (self.rescoring or self.training.until_no_gain or not scanning):
            reason = "must be 0 with rescoring, training.until_no_gain or protocols of windows."
            raise ParameterError("data.folds", reason)
        validated = self.data.validation or self.data.folds
        if not validated and (self.scores != "raw" or self.training.until_no_gain):
            reason = "must be above 0 for probabilities and for training.until_no_gain."
            raise ParameterError("data.validation", reason)

        if self.scanner.dimensions != 2 and self.training.augment != Augmentation():
            raise ParameterError("training.augment", "works on single images only.")
        if self.rescoring:
            self._check_rescoring(scanning)

    def _check_rescoring(self, scanning: bool) -> None:
        if not self.data.validation or not scanning:
            reason = "needs validation images, and protocols that scan whole images."
            raise ParameterError("rescoring", reason)
        try:
            self.last_stage()
        except ParameterError as error:
            raise ParameterError(f"rescoring.{error.key}", error.reason) from None

    def last_stage(self) -> "Spec":
        """The later stage as an experiment of its own, or this one if there is none."""
        if not (stage := self.rescoring):
            return self
        return evolve(
            self,
            window=stage.window or self.window,
            descriptor=stage.descriptor,
            reducer=stage.reducer,
            classifier=stage.classifier,
            scanner=stage.scanner or self.scanner,
            suppressor=stage.suppressor or self.suppressor,
            training=stage.training or self.training,
            rescoring=None,
            search=Search(),
        )

    @property
    def pipeline(self) -> Pipeline:
        return Pipeline(**self.parts(), window=self.window)  # type: ignore[arg-type]  # by key
