"""`slidebox evaluate`: a model, or a file of detections, against labels."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from slidebox.core.detector import Detector
from slidebox.core.ensemble import Ensemble
from slidebox.data.sample import Sample, object_classes
from slidebox.data.sources import choose_label, class_names, of_class, read_sources
from slidebox.evaluation.jsonl import read_detections
from slidebox.evaluation.protocol import Protocol, Trial
from slidebox.evaluation.trials import assess, require_objects, run_trial
from slidebox.models.reading import as_detector
from slidebox.specs.spec import Evaluation, Source
from slidebox.specs.structure import structure
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log

DEFAULT_PROTOCOLS = {2: ("voc", "miss-rate"), 3: ("moda", "per-view")}
"""By the dimensions of the labels."""


def evaluate(
    model: Detector | str | os.PathLike[str],
    labels: str | os.PathLike[str],
    split: str | None = None,
    protocols: Sequence[str | Mapping[str, Any] | Protocol] = (),
    label: str | None = None,
    jobs: int | None = None,
) -> dict[str, Any]:
    """Figures by name. `model` may also be a `.jsonl` file of detections, from any detector.

    Without `protocols`, a model is measured by those of its own spec. With several classes, the
    figures are means over those that the labels have, and `classes` holds each one's own.
    """
    if not Path(labels).exists():
        raise SlideboxError(f"There is no {labels}.")
    detector = None
    if isinstance(model, Detector) or Path(model).suffix.lower() != ".jsonl":
        detector = as_detector(model)
    own_rules = detector.experiment.get("evaluation") if detector and not protocols else None

    samples = read_sources([Source(os.fspath(labels), split=split)], Path())
    usual = DEFAULT_PROTOCOLS[samples[0].boxes.shape[1] // 2]
    rules = structure(own_rules or {"protocols": list(protocols or usual)}, Evaluation)
    names = class_names(samples)
    found = None if detector else read_detections(Path(str(model)), samples)
    recorded = {str(name) for detections in found or () for name in detections.labels}
    known = detector.labels if detector else sorted(recorded)
    wanted = [label] if label is not None else _labelled(known, samples)
    if isinstance(detector, Ensemble) and len(known) > 1 and not set(known) & set(wanted):
        raise SlideboxError(
            f"The model finds {', '.join(known)}; the labels to measure are "
            f"{label or ', '.join(names) or 'without a class'}."
        )

    if label is None and wanted and (others := set(object_classes(samples)) - {*wanted, ""}):
        log.info("Left out, as classes that the detector lacks: %s.", ", ".join(sorted(others)))

    def measure(name: str) -> dict[str, float]:
        own = of_class(samples, name)
        require_objects(own, str(labels))
        if detector is None:
            assert found is not None
            trial = Trial(own, [f[np.equal(f.labels, name) | (len(known) < 2)] for f in found])
        else:
            part = detector.only(name) if isinstance(detector, Ensemble) and name in known else None
            trial = run_trial(part or detector, own, jobs, "Detecting", rules.protocols)
        return assess(trial, rules.protocols).metrics

    if len(known) < 2 or label is not None or not wanted:
        return measure(choose_label(samples, wanted[0] if wanted else None))
    return _over_classes({name: measure(name) for name in wanted})


def _labelled(classes: Sequence[str], samples: Sequence[Sample]) -> list[str]:
    """Those that some object belongs to."""
    present = object_classes(samples)
    return [name for name in classes if name and name in present]


def _over_classes(classes: Mapping[str, Mapping[str, float]]) -> dict[str, Any]:
    each = list(classes.values())
    shared = [name for name in each[0] if all(name in figures for figures in each)]
    means = {name: float(np.mean([figures[name] for figures in each])) for name in shared}
    counts = {"images": each[0]["images"], "objects": sum(figures["objects"] for figures in each)}
    return means | counts | {"classes": classes}
