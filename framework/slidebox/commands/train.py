"""`slidebox train`: labelled images in, a model out, with no choice to make."""

import os
from collections.abc import Sequence
from pathlib import Path

from attrs import evolve, frozen

from slidebox.core.sample import Sample, object_classes
from slidebox.data.source import Source
from slidebox.data.sources import (
    choose_label,
    class_names,
    of_class,
    read_sources,
    recognise,
)
from slidebox.detectors.detector import Detector
from slidebox.detectors.ensemble import Ensemble
from slidebox.detectors.staged import StagedDetector
from slidebox.evaluation.assessment import require_objects
from slidebox.models.archive import claim_model
from slidebox.planning.fitting import Fitted, fit_on_all, fit_once
from slidebox.planning.plan import plan
from slidebox.planning.spec_files import claim_spec, spec_paths, stamped
from slidebox.runs import check_images
from slidebox.specs.files import SpecLike, load_spec
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.outputs import require_writable, write_whole
from slidebox.support.progress import log


@frozen
class TrainedModel:
    """What `train` made."""

    detector: Detector
    parts: list[Fitted]
    """One for each class and shape."""
    spec_files: list[Path]
    """The spec of each part, if they were chosen here and a model was written."""


def train(
    labels: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    classes: str | Sequence[str] = (),
    split: str | None = None,
    spec: SpecLike | None = None,
    jobs: int | None = None,
    range: tuple[float, float] | None = None,
) -> TrainedModel:
    """Train one model for `classes`, by default all. It goes to `out`, with its specs beside it.

    A `spec` replaces all that would be chosen from the labels. Its own sources are not used.
    """
    path, model = Path(labels), None if out is None else Path(out)
    given = None if spec is None else load_spec(spec)
    if not path.exists():
        raise SlideboxError(f"There is no {path}.")
    if model:
        if model.suffix.lower() == ".toml":
            raise SlideboxError(f"{model} would be a spec's name. End the model's in .slidebox.")
        claim_model(model)
    source = Source(os.fspath(path), reader := recognise(path), split)
    tests = [name for name in reader.splits(path) if name.casefold().startswith("test")]
    if split is None and tests and reader.splits(path) != tests:
        log.info("The split '%s' is left out, so that it can measure the model.", tests[0])
        source = evolve(source, without=tests[0])
    samples = read_sources([source], Path())
    if not samples[0].geometry.planar:
        raise SlideboxError(f"{path} is multi-view data, which `slidebox run` trains on.")
    wanted = [classes] if isinstance(classes, str) else list(classes)
    if not wanted and given and given.data.label:
        label = given.data.label
        wanted = [label] if isinstance(label, str) else list(label)
    names = _classes(samples, wanted, path)
    check_images(samples, given or load_spec({"window": {"size": [32, 32]}}), jobs)

    tasks = plan(samples, names, evolve(source, path=os.fspath(path.resolve())), given)
    if range:
        tasks = [evolve(t, specs=[load_spec(s, {"range": range}) for s in t.specs]) for t in tasks]
    # A spec that is given may well lie where ours would go, and needs no copy.
    files = spec_paths(model, tasks) if model and not given else []
    for file in files:
        claim_spec(file)
    if model:
        require_writable(model.parent)
    parts = []
    for task in tasks:
        shape = f", shape {task.shape}" if task.shape else ""
        log.info("Training for %s%s", printable(task.label), shape)
        parts.append((fit_once if given else fit_on_all)(task, jobs))
    detectors = [_portable(part.detector) for part in parts]
    detector = detectors[0] if len(detectors) == 1 else Ensemble.of(detectors)
    if model:
        claim_model(model)  # again, since training takes a while
        for file in files:
            claim_spec(file)
        specs = {file: stamped(part.spec) for file, part in zip(files, parts, strict=False)}
        write_whole({model: detector.to_bytes(), **specs})
    return TrainedModel(detector, parts, files)


def _classes(samples: Sequence[Sample], wanted: Sequence[str], path: Path) -> list[str]:
    require_objects(samples, str(path))
    if not wanted:
        return sorted(object_classes(samples) - {""}) or [choose_label(samples, None)]
    if len(set(wanted)) > 1 and not class_names(samples):
        raise SlideboxError(f"The boxes of {path} have no classes, so give at most one label.")
    names = [choose_label(samples, name) for name in dict.fromkeys(wanted)]
    for name in names:
        require_objects(of_class(samples, name), f"{path} for the class '{name}'")
    return names


def _portable(detector: StagedDetector) -> StagedDetector:
    """Models are passed around, and should not tell where their owner keeps files."""
    data = dict(detector.experiment["data"])
    data["train"] = [table | {"path": Path(table["path"]).name} for table in data["train"]]
    return evolve(detector, experiment={**detector.experiment, "data": data})
