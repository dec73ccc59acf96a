"""`slidebox train`: labelled images in, a model out, with no choice to make."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from attrs import evolve, frozen

from slidebox.core.detections import Detections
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
from slidebox.evaluation.assessment import Assessment, assess, require_objects
from slidebox.evaluation.protocol import Predictions
from slidebox.models.archive import claim_model
from slidebox.planning.partial import without_unlabelled
from slidebox.planning.plan import Subset, subsets
from slidebox.planning.selection import TrainedScan, candidates, train_best, validation_folds
from slidebox.planning.spec_files import spec_paths
from slidebox.planning.turning import labels_turn
from slidebox.reports.review import Review, train_report
from slidebox.runs import check_images
from slidebox.specs.files import SpecLike, load_spec, spec_text
from slidebox.specs.spec import Spec
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.outputs import claim_stamped, require_writable, stamped, write_whole
from slidebox.support.parallel import thread_count
from slidebox.support.progress import log, overall_bar, step
from slidebox.training.fit import fit
from slidebox.training.memory import memory_estimate

STAMP = "Written by `slidebox train`, which replaces this file unless it was edited: {}"
SPEC_STAMP, REPORT_STAMP = f"# {STAMP}", f"<!-- {STAMP} -->"


@frozen
class TrainedModel:
    """What `train` made."""

    detector: Detector
    validation: Assessment | None
    """Of held-out images, by detectors that had not seen them; None if nothing was held out."""
    parts: list[TrainedScan]
    """One for each scan."""
    spec_files: list[Path]
    """The spec of each part, if they were chosen here and a model was written."""
    report: Path | None = None
    """The page of its errors and of doubtful labels, if a model was written."""


def train(
    labels: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    classes: str | Sequence[str] = (),
    split: str | None = None,
    spec: SpecLike | None = None,
    jobs: int | None = None,
    range: tuple[float, float] | None = None,
    classical: bool = False,
    partial: bool = False,
    turn: float | None = None,
) -> TrainedModel:
    """Train one model on labelled images, by the method that validates best on them.

    Parameters
    ----------
    labels
        A label file or folder in any known format, or one image of the object alone.
    out
        Where to write the model. Its spec and a report go beside it.
    classes
        Those to detect; all by default. The others are background.
    split
        One of the data set's own. By default all but one that is named test.
    spec
        Replaces all that would be chosen from the labels. Its own sources are not used.
    jobs
        Threads; all cores by default.
    range
        The values that deep images show as black and as white; measured by default.
    classical
        Use no pretrained network, and so download nothing.
    partial
        Only some of the objects in the images have a box.
    turn
        Find objects turned by up to so many degrees each way; 180 is any angle, and 0 none. By
        default it turns if the labels do, or if the objects seem to and validation agrees.

    Returns
    -------
    TrainedModel
        The `detector`, and its figures on held-out images in `validation.metrics`.

    Examples
    --------
    >>> slidebox.train("labels", classical=True).detector.labels
    ('target',)
    """
    path, model = Path(labels), None if out is None else Path(out)
    given = None if spec is None else load_spec(spec)
    if turn is not None and not 0 <= turn <= 180:
        raise SlideboxError(f"turn must be from 0 to 180 degrees, not {turn}.")
    if turn is not None and given:
        raise SlideboxError(
            "A spec sets its own angles, with the scanner `turning`. Leave out turn."
        )
    if not path.exists():
        raise SlideboxError(f"There is no {path}.")
    if model:
        if model.suffix.lower() == ".toml":
            raise SlideboxError(f"{model} would be a spec's name. End the model's in .slidebox.")
        claim_model(model)
    source = Source(os.fspath(path), reader := recognise(path, for_training=True), split)
    tests = [name for name in reader.splits(path) if name.casefold().startswith("test")]
    if split is None and tests and reader.splits(path) != tests:
        log.info("The split '%s' is left out, so that it can measure the model.", tests[0])
        source = evolve(source, without=tests[0])
    samples = read_sources([source], Path())
    if not samples[0].geometry.planar:
        raise SlideboxError(f"{path} has 3D boxes, which `slidebox run` trains on.")
    wanted = [classes] if isinstance(classes, str) else list(classes)
    if not wanted and given and given.data.label:
        label = given.data.label
        wanted = [label] if isinstance(label, str) else list(label)
    names = _classes(samples, wanted, path)
    check_images(samples, given or load_spec({"window": {"size": [32, 32]}}), jobs)

    jobs, changes = thread_count(jobs), {"range": range} if range else {}
    turns = bool(turn) or (turn is None and labels_turn([s.of_classes(*names) for s in samples]))
    if turns and any(sample.crop for sample in samples):
        raise SlideboxError("Crops cannot train a model that turns. Give `turn` to `detect`.")
    plan = subsets(samples, names, evolve(source, path=os.fspath(path.resolve())), given, turns)
    # A spec that is given may well lie where ours would go, and needs no copy.
    files = spec_paths(model, [subset.name for subset in plan]) if model and not given else []
    report = model and model.with_name(f"{model.stem}.report.html")
    if model and report:
        _claim(model, files, report)
        require_writable(model.parent)
    samples = [sample.of_classes(*names) for sample in samples]
    with overall_bar():
        if given:
            parts = [_by_spec(subset, given, changes, partial, jobs) for subset in plan]
        else:
            parts = _by_recipes(plan, classical, changes, partial, jobs, turns, turn)
    detector, validation = _joined(parts, samples)
    if model and report:
        matcher = parts[0].spec.evaluation.protocols[0]
        page = train_report(model.name, Review(detector, samples, validation, matcher, jobs))
        _claim(model, files, report)  # again, since training takes a while
        texts = [spec_text(part.spec).encode(errors="replace") for part in parts]
        specs = {file: stamped(text, SPEC_STAMP) for file, text in zip(files, texts, strict=False)}
        write_whole({model: detector.to_bytes(), report: stamped(page, REPORT_STAMP), **specs})
    return TrainedModel(detector, validation, parts, files, report)


def _claim(model: Path, specs: Sequence[Path], report: Path) -> None:
    claim_model(model)
    claim_stamped(report, REPORT_STAMP)
    for file in specs:
        claim_stamped(file, SPEC_STAMP)


def _announce_memory(specs: Sequence[Spec], samples: Sequence[Sample], jobs: int) -> None:
    most = max(memory_estimate(spec, samples, jobs) for spec in specs)
    log.info("Training will take about %.1f GB of memory.", most / 1e9)


def _by_spec(
    subset: Subset, given: Spec, changes: Mapping[str, Any], partial: bool, jobs: int
) -> TrainedScan:
    """As `slidebox run` does it."""
    spec = load_spec(given, subset.data_keys | dict(changes))
    _announce_memory([spec], subset.samples, jobs)
    if partial:
        subset = without_unlabelled(subset, spec, jobs)
    result = fit(spec, subset.samples, subset.label, jobs)
    return TrainedScan(result.detector, spec, result.validation)


def _by_recipes(
    plan: Sequence[Subset],
    classical: bool,
    changes: Mapping[str, Any],
    partial: bool,
    jobs: int,
    turns: bool,
    turn: float | None,
) -> list[TrainedScan]:
    # Where objects have no box, a false alarm cannot be told from a hit.
    made_up = (reader := plan[0].source.format) and reader.made_up
    folds = [] if partial or made_up else validation_folds(plan, jobs)
    undecided = turn is None and not turns and len(plan) == 1 and bool(folds)
    parts = []
    for subset in plan:
        if subset.name:
            log.info("Training for %s", printable(subset.name))
        options = candidates(subset, classical, changes, None if undecided else turns, turn)
        classical = all(recipe.classical for recipe, _ in options)  # so as to ask for weights once
        _announce_memory([option.spec for option in options], subset.samples, jobs)
        if partial:
            with step(0.4 / len(plan)):
                recipe, spec = options[-1]
                subset = without_unlabelled(subset, recipe.cheaper(spec), jobs)
        with step((0.6 if partial else 1) / len(plan)):
            parts.append(train_best(subset, options, folds, jobs))
    return parts


def _joined(
    parts: Sequence[TrainedScan], samples: Sequence[Sample]
) -> tuple[Detector, Assessment | None]:
    """One model, and its figures on the images that all its parts held out."""
    members = [_portable(part.detector) for part in parts]
    if len(members) == 1:
        return members[0], parts[0].validation
    even = all(member.platt and member.threshold == 0.5 for member in members)
    model = Ensemble.of(members, 0.5, margins=False) if even else Ensemble.of(members)
    found: dict[str, list[Detections]] = {}
    for member, part in zip(members, parts, strict=True):
        if part.validation and (own := part.validation.predictions).found:
            for sample, detections in zip(own.samples, own.found, strict=True):
                found.setdefault(sample.name, []).append(model.rescaled(member, detections))
    held = [sample for sample in samples if len(found.get(sample.name, ())) == len(parts)]
    if not any(len(sample.objects) for sample in held):
        return model, None
    merged = [model.merged(found[sample.name]) for sample in held]
    classes = model.labels if len(model.labels) > 1 else ()
    predictions = Predictions(held, merged, model, classes=classes)
    return model, assess(predictions, parts[0].spec.evaluation.protocols)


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
