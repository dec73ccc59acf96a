"""The work of one run, which `slidebox run` and each run of a sweep share."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from slidebox.core.pipeline import Pipeline
from slidebox.core.sample import Sample
from slidebox.data.sources import choose_label, class_names, read_sources
from slidebox.detectors.detector import Detector
from slidebox.evaluation.assessment import assess, predict, require_objects
from slidebox.evaluation.resampling import resampled_headlines
from slidebox.kernels.jit import compile_seconds
from slidebox.reports.result import RunResult
from slidebox.specs.files import spec_text
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.parallel import ordered_map, thread_count
from slidebox.support.progress import track
from slidebox.tables import unstructure
from slidebox.training.fit import fit
from slidebox.training.groups import grouped

OUTPUTS = ("model.slidebox", "spec.toml", "metrics.json", "detections.jsonl", "report.html")
LEAST_GROUPS = 5
"""Near copies are resampled together, but a video that is more than one part in so many is cut."""


class RunData(NamedTuple):
    """A spec's data, narrowed to the classes to detect."""

    label: str
    training: list[Sample]
    test: list[Sample]


def perform(
    title: str, spec: Spec, images: RunData, jobs: int | None, resample: bool = False
) -> tuple[Detector, dict[str, Any], dict[str, bytes]]:
    """The work of a run. It writes nothing, so it can be done on any machine.

    With `resample`, the metrics also hold the main figure on resampled sets of the images.
    """
    label, training, test = images
    check_images([*training, *test], spec, jobs)

    started, compiled = _clock(), compile_seconds()
    trained = fit(spec, training, label, jobs)
    seconds = {"training": _clock() - started}
    shown = trained.validation
    if test:
        predictions = predict(trained.detector, test, jobs, "Testing", spec.evaluation.protocols)
        shown = assess(predictions, spec.evaluation.protocols)
        seconds["testing"] = _clock() - started - seconds["training"]

    projection = trained.detector.projection
    metrics: dict[str, Any] = {
        **(shown.metrics if shown else {}),
        **({"classes": shown.classes} if shown and shown.classes else {}),
        "measured_on": "test" if test else "validation" if shown else "nothing",
        "threshold": trained.detector.threshold,
        "validation": trained.validation.metrics if trained.validation else {},
        "rounds": unstructure(trained.rounds),
        "sizes": {"features": trained.detector.pipeline.feature_count}
        | ({"components": projection.width} if projection else {}),
        "seconds": seconds | {"compiling": compile_seconds() - compiled},
    }
    if resample and shown:
        alike = grouped(shown.predictions.samples, 1, LEAST_GROUPS, thread_count(jobs))
        groups = np.array([sample.group for sample in alike])
        headlines = resampled_headlines(shown.predictions, shown.protocol, groups)
        metrics["resampled"] = {shown.protocol.headline: headlines}
    found = shown.predictions.found if shown else None
    pairs = zip(shown.predictions.samples, found, strict=True) if shown and found else ()
    texts = {
        "spec.toml": spec_text(spec),
        "metrics.json": json.dumps(metrics, indent=2) + "\n",
        "detections.jsonl": "".join(each.json_line(sample.name) for sample, each in pairs),
    }
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    files["model.slidebox"] = trained.detector.to_bytes()
    from slidebox.reports.run import run_report  # `train` needs no plots, which are slow to import

    files |= run_report(title, RunResult(spec, trained, shown, metrics, jobs))
    return trained.detector, metrics, files


def _clock() -> float:
    """Seconds that stand still while a kernel compiles."""
    return time.perf_counter() - compile_seconds()


def read_data(spec: Spec, folder: Path) -> RunData:
    """The samples that a spec names, checked against it and against each other."""
    if not spec.data.train:
        raise SlideboxError("data.train: the spec names no training data.")
    training, test = read_sources(spec.data.train, folder), read_sources(spec.data.test, folder)
    asked = [spec.data.label] if isinstance(spec.data.label, str) else list(spec.data.label or ())
    if spec.names_classes:
        labels = [choose_label(training, name) for name in asked] or class_names(training)
        labels = labels or ["object"]
    elif len(asked) > 1:
        raise SlideboxError("data.label: several classes need a stage that names them.")
    else:
        labels = [choose_label(training, next(iter(asked), None))]
    label = labels[0] if len(labels) == 1 else "object"
    training, test = ([sample.of_classes(*labels) for sample in own] for own in (training, test))
    require_objects(training, "data.train")
    if spec.scanner.geometry.planar and not all(s.geometry.planar for s in (*training, *test)):
        raise SlideboxError(
            f"The data has 3D boxes, which the scanner {spec.scanner.name} cannot give. "
            "For multi-view data, use sliding-box."
        )
    if test:
        require_objects(test, f"data.test for {', '.join(map(repr, labels))}")
    learned = {sample.identity for sample in training}
    if shared := [sample.name for sample in test if sample.identity in learned]:
        raise SlideboxError(
            f"{len(shared)} images, such as {min(shared)}, are in both data.train and data.test, "
            "which would make the figures too good."
        )
    return RunData(label, training, test)


def check_images(samples: Sequence[Sample], pipeline: Pipeline, jobs: int | None) -> None:
    """Name every unreadable image at once, before any work that it could undo."""

    def fault(sample: Sample) -> str | None:
        try:
            pipeline.open(sample.image)
        except SlideboxError as error:
            return str(error)
        return None

    checked = track(ordered_map(fault, samples, jobs), "Checking images", len(samples))
    if faults := [message for message in checked if message]:
        raise SlideboxError("\n  ".join(["Mend or remove these images:", *faults]))
