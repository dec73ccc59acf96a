"""`slidebox evaluate`: a model, or a file of detections, against labels."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.data.sources import choose_label, class_names, of_class, read_sources
from slidebox.evaluation.jsonl import read_detections
from slidebox.evaluation.protocol import Protocol, Trial
from slidebox.evaluation.trials import assess, require_objects, run_trial
from slidebox.models import load
from slidebox.specs.spec import Evaluation, Source
from slidebox.specs.structure import structure
from slidebox.support.errors import SlideboxError

DEFAULT_PROTOCOLS = {2: ("voc", "miss-rate"), 3: ("moda", "per-view")}
"""By the dimensions of the labels."""


def evaluate(
    model: Detector | str | os.PathLike[str],
    labels: str | os.PathLike[str],
    split: str | None = None,
    protocols: Sequence[str | Mapping[str, Any] | Protocol] = (),
    label: str | None = None,
    jobs: int | None = None,
) -> dict[str, float]:
    """Figures by name. `model` may also be a `.jsonl` file of detections, from any detector.

    Without `protocols`, a model is measured by those of its own spec.
    """
    if not Path(labels).exists():
        raise SlideboxError(f"There is no {labels}.")
    detector = None
    if isinstance(model, Detector) or Path(model).suffix.lower() != ".jsonl":
        detector = model if isinstance(model, Detector) else load(model)
    own = detector.experiment.get("evaluation") if detector and not protocols else None

    samples = read_sources([Source(os.fspath(labels), split=split)], Path())
    usual = DEFAULT_PROTOCOLS[samples[0].boxes.shape[1] // 2]
    rules = structure(own or {"protocols": list(protocols or usual)}, Evaluation)
    if label is None and detector and detector.label in class_names(samples):
        label = detector.label
    label = choose_label(samples, label)
    samples = of_class(samples, label)
    require_objects(samples, str(labels))
    if detector:
        trial = run_trial(detector, samples, jobs, "Detecting", rules.protocols)
    else:
        trial = _recorded(Path(str(model)), samples, label)
    return assess(trial, rules.protocols).metrics


def _recorded(path: Path, samples: list[Sample], label: str) -> Trial:
    found = read_detections(path, samples)
    names = {str(name) for detections in found for name in detections.labels}
    if len(names) > 1:
        found = [detections[np.equal(detections.labels, label)] for detections in found]
    return Trial(samples, found)
