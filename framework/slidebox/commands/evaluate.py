"""`slidebox evaluate`: a model, or a file of detections, against labels."""

import math
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve

from slidebox.core.sample import Sample, object_classes
from slidebox.data.recorded import read_detections
from slidebox.data.source import Source
from slidebox.data.sources import choose_label, read_sources
from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector
from slidebox.evaluation.assessment import assess, predict, require_objects
from slidebox.evaluation.protocol import Predictions, Protocol
from slidebox.specs.spec import Evaluation
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.progress import log
from slidebox.tables import structure

NAMELESS = {"", "object"}


def evaluate(
    model: Detector | str | os.PathLike[str],
    labels: str | os.PathLike[str],
    split: str | None = None,
    protocols: Sequence[str | Mapping[str, Any] | Protocol] = (),
    label: str | Sequence[str] | None = None,
    jobs: int | None = None,
    threshold: float | None = None,
) -> dict[str, Any]:
    """Measure a model, or recorded detections, against labels.

    Parameters
    ----------
    model
        A detector, its file, a bundled model's name, or detections as `.jsonl` or COCO `.json`,
        which may be a list of results with the ids of `labels`.
    labels
        A label file or folder.
    split
        One of the data set's own splits.
    protocols
        Names or tables; by default those of the model's spec.
    label
        The class or classes to measure; by default all that the labels have.
    jobs
        Threads; all cores by default.
    threshold
        The operating point, in place of the model's.

    Returns
    -------
    dict
        Figures by name. With several classes, `classes` holds each one's own.

    Examples
    --------
    >>> slidebox.evaluate("model.slidebox", "labels")["ap"] > 0.9
    True
    """
    if not Path(labels).exists():
        raise SlideboxError(f"There is no {labels}.")
    if threshold is not None and math.isnan(threshold):
        raise SlideboxError("The threshold must be a number, not NaN.")
    detector = None
    if isinstance(model, Detector) or Path(model).suffix.lower() not in (".jsonl", ".json"):
        detector = as_detector(model)
        detector = detector if threshold is None else evolve(detector, threshold=threshold)
    own_rules = detector.experiment.get("evaluation") if detector and not protocols else None

    samples = read_sources([Source(os.fspath(labels), split=split)], Path())
    usual = samples[0].geometry.protocols
    rules = structure(own_rules or {"protocols": list(protocols or usual)}, Evaluation)
    asked = [label] if isinstance(label, str) else list(label or ())
    wanted = _wanted(samples, asked, str(labels))
    samples = [sample.of_classes(*wanted) for sample in samples]

    found = [] if detector else read_detections(Path(str(model)), samples, Path(labels))
    known = set(detector.labels if detector else (n for f in found for n in f.labels.tolist()))
    renamed = _is_renamed(known, wanted, bool(asked))
    if detector:
        predictions = predict(detector, samples, jobs, "Detecting", rules.protocols)
    else:
        predictions = Predictions(samples, found, recorded_threshold=threshold)
    if len(wanted) == 1:
        return assess(
            predictions if renamed else predictions.of_class(wanted[0]), rules.protocols
        ).metrics
    classes = wanted if asked else sorted(known | set(wanted))
    assessment = assess(evolve(predictions, classes=tuple(classes)), rules.protocols)
    return assessment.metrics | {"classes": assessment.classes}


def _wanted(samples: Sequence[Sample], asked: Sequence[str], origin: str) -> list[str]:
    """The classes to measure. Empty text stands for boxes that have none."""
    require_objects(samples, origin)
    for name in asked:
        own = [sample.of_classes(choose_label(samples, name)) for sample in samples]
        require_objects(own, f"{origin} for the class '{name}'")
    return list(dict.fromkeys(asked)) or sorted(object_classes(samples) - {""}) or [""]


def _is_renamed(known: set[str], wanted: Sequence[str], asked: bool) -> bool:
    """Whether a lone class of detections stands for the lone class to measure, of another name."""
    ours, theirs = (printable(", ".join(sorted(n or "object" for n in s))) for s in (known, wanted))
    if not (lacking := set(wanted) - known) or not known:
        return False
    if len(known) == len(wanted) == 1 and (not asked or known <= NAMELESS):
        if not known | lacking <= NAMELESS:
            log.warning("The detections of '%s' are measured as the labels' '%s'.", ours, theirs)
        return True
    if not asked and lacking == set(wanted):
        raise SlideboxError(
            f"The detections are of {ours}, and the labels of {theirs}. Classes are matched by "
            "name."
        )
    names = printable(", ".join(sorted(lacking)))
    log.warning("No detection is of %s, which counts as missed. --label picks classes.", names)
    return False
