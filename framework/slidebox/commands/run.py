"""`slidebox run`: spec in, trained detector and evaluation out."""

import json
import os
import time
from pathlib import Path
from typing import Any, NamedTuple

from attrs import frozen

from slidebox.core.detector import Detector
from slidebox.data.sample import Sample
from slidebox.data.scenes import check_images
from slidebox.data.sources import choose_label, of_class, read_sources
from slidebox.evaluation.jsonl import detections_line
from slidebox.evaluation.trials import assess, require_objects, run_trial
from slidebox.models.writing import model_bytes
from slidebox.reports.run import run_report
from slidebox.reports.subject import Subject
from slidebox.specs.files import (
    Overrides,
    SpecLike,
    data_folder,
    load_spec,
    spec_tables,
    spec_text,
    spec_title,
)
from slidebox.specs.spec import Spec
from slidebox.specs.structure import unstructure
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.progress import log
from slidebox.training.stages import fit

OUTPUTS = ("model.slidebox", "spec.toml", "metrics.json", "detections.jsonl", "report.html")


class Images(NamedTuple):
    """A spec's data, narrowed to one class."""

    label: str
    training: list[Sample]
    test: list[Sample]


@frozen
class Run:
    """What a run made. `metrics` is the content of metrics.json."""

    detector: Detector
    metrics: dict[str, Any]
    folder: Path


def run(
    spec: SpecLike,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    jobs: int | None = None,
) -> Run:
    """Train, evaluate and report. The files go to `out`, by default runs/ and the spec's name."""
    checked, title = load_spec(spec, overrides), spec_title(spec, "run")
    if "sweep" in spec_tables(spec):
        log.info("Running the base of this spec; `slidebox sweep` runs all that it lists.")
    images = read_data(checked, data_folder(spec, data))
    folder = OutputFolder(Path(out) if out else Path("runs", title))
    folder.claim(OUTPUTS)
    detector, metrics, files = perform(title, checked, images, jobs)
    folder.replace(files)
    log.info("Wrote the model, the figures and %s", folder.path / "report.html")
    return Run(detector, metrics, folder.path)


def perform(
    title: str, spec: Spec, images: Images, jobs: int | None
) -> tuple[Detector, dict[str, Any], dict[str, bytes]]:
    """The work of a run. It writes nothing, so it can be done on any machine."""
    label, training, test = images
    check_images([*training, *test], spec, jobs)

    started = time.perf_counter()
    trained = fit(spec, training, label, jobs)
    seconds = {"training": time.perf_counter() - started}
    shown = trained.validation
    if test:
        trial = run_trial(trained.detector, test, jobs, "Testing", spec.evaluation.protocols)
        shown = assess(trial, spec.evaluation.protocols)
        seconds["testing"] = time.perf_counter() - started - seconds["training"]

    projection = trained.detector.projection
    metrics: dict[str, Any] = {
        **(shown.metrics if shown else {}),
        "measured_on": "test" if test else "validation" if shown else "nothing",
        "threshold": trained.detector.threshold,
        "validation": trained.validation.metrics if trained.validation else {},
        "rounds": unstructure(trained.rounds),
        "sizes": {"features": trained.detector.pipeline.feature_count}
        | ({"components": projection.width} if projection else {}),
        "seconds": seconds,
    }
    found = shown.trial.found if shown else None
    pairs = zip(shown.trial.samples, found, strict=True) if shown and found else ()
    texts = {
        "spec.toml": spec_text(spec),
        "metrics.json": json.dumps(metrics, indent=2) + "\n",
        "detections.jsonl": "".join(detections_line(sample.name, each) for sample, each in pairs),
    }
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    files["model.slidebox"] = model_bytes(trained.detector)
    files |= run_report(title, Subject(spec, trained, shown, metrics, jobs))
    return trained.detector, metrics, files


def read_data(spec: Spec, folder: Path) -> Images:
    if not spec.data.train:
        raise SlideboxError("data.train: the spec names no training data.")
    training, test = read_sources(spec.data.train, folder), read_sources(spec.data.test, folder)
    label = choose_label(training, spec.data.label)
    training, test = of_class(training, label), of_class(test, label)
    require_objects(training, "data.train")
    if spec.scanner.dimensions == 2 and any(s.boxes.shape[1] == 6 for s in (*training, *test)):
        raise SlideboxError(
            f"The data is multi-view, which the scanner {spec.scanner.name} cannot search. "
            "Use sliding-box."
        )
    if test:
        require_objects(test, f"data.test for the class '{label}'")
    learned = {sample.identity for sample in training}
    if shared := [sample.name for sample in test if sample.identity in learned]:
        raise SlideboxError(
            f"{len(shared)} images, such as {min(shared)}, are in both data.train and data.test, "
            "which would make the figures too good."
        )
    return Images(label, training, test)
