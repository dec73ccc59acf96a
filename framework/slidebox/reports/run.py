"""The report of one run."""

import inspect
from collections.abc import Iterator

from slidebox.core.component import components_in
from slidebox.evaluation.errors import findings
from slidebox.reports import animation, examples, galleries, scores, training, weights
from slidebox.reports.blocks import Block, Cards, Cell, Code, Table, Text
from slidebox.reports.classes import class_table, confusion_matrix
from slidebox.reports.curves import CURVES_FILE, curves_bytes
from slidebox.reports.page import report_files
from slidebox.reports.result import RunResult
from slidebox.reports.section import Reporting, Section
from slidebox.specs.files import spec_text
from slidebox.specs.spec import Spec
from slidebox.support.escaping import worded
from slidebox.support.words import COUNTS, counted, figure_name, figure_text
from slidebox.tables import unstructure


def run_report(title: str, run: RunResult) -> dict[str, bytes]:
    """report.html, and the files in plots/."""
    parts = components_in([run.detector.pipeline, run.detector.stages])
    own = [each for part in parts if isinstance(part, Reporting) for each in part.report_sections()]
    files = report_files(title, [*RESULTS, *own, *TRAINING], run)
    return files | ({CURVES_FILE: curves_bytes(run.shown.curves)} if run.shown else {})


def data_notes(*specs: Spec) -> Iterator[Text]:
    sources = (source for spec in specs for source in (*spec.data.train, *spec.data.test))
    notes = {inspect.cleandoc(source.format.note) for source in sources if source.format}
    return (Text(note, warning=True) for note in sorted(notes - {""}))


def _summary(run: RunResult) -> Iterator[Block]:
    spec, detector, seconds = run.spec, run.detector, run.metrics["seconds"]
    reduced = f", reduced to {detector.projection.width:,}" if detector.projection else ""
    classes = ", ".join(f"“{label}”" for label in detector.labels)
    (width, height), parts = spec.window.size, ", ".join(p.name for p in spec.parts().values())
    yield Text(
        f"Detects {classes} in a window of {width} by {height} pixels, with {parts}. "
        f"A window has {detector.pipeline.feature_count:,} features{reduced}. "
        f"Training took {seconds['training']:,.1f} seconds."
    )
    if run.shown is None:
        yield Text("There were no images to measure it on.", warning=True)
        return
    figures = {name: value for name, value in run.shown.metrics.items() if name not in COUNTS}
    yield Cards([(figure_name(name), figure_text(value)) for name, value in figures.items()])
    chosen = "chosen on validation images" if run.trained.validation else "the classifier's own"
    yield Text(
        f"Measured on {counted(run.predictions.objects, 'object')} in "
        f"{counted(len(run.predictions.samples), run.metrics['measured_on'] + ' image')}. "
        f"Precision, recall and false alarms are at the threshold {detector.threshold:.2f}, "
        f"{chosen}."
    )
    if run.metrics["measured_on"] == "validation":
        yield Text("These images also set the threshold, which flatters it.", warning=True)
    yield from data_notes(spec)


def _classes(run: RunResult) -> Iterator[Block]:
    if run.shown and run.shown.classes:
        yield from class_table(run.shown)
        yield from confusion_matrix(findings(run.predictions, run.matcher))


def _spec(run: RunResult) -> Iterator[Block]:
    rows = []
    for part in (*run.detector.pipeline.parts().values(), *run.detector.stages):
        table = unstructure(part)
        name, values = table.pop("name"), ", ".join(f"{k} = {worded(v)}" for k, v in table.items())
        rows.append([Cell(text, number=False) for text in (part.kind.capitalize(), name, values)])
    yield Table(("Part", "Name", "Parameters"), rows)
    yield Code("The whole spec, with every default filled in", spec_text(run.spec))


RESULTS: list[Section[RunResult]] = [
    Section("Summary", [_summary]),
    Section(
        "Curves",
        [
            scores.protocol_curves,
            scores.error_trade_off,
            scores.against_threshold,
            scores.score_histograms,
        ],
        RunResult.is_measured,
    ),
    Section("Classes", [_classes], RunResult.has_detections),
    Section("Detections", [galleries.detections], RunResult.has_boxes_in_images),
    Section("Misses", [galleries.misses], RunResult.has_boxes_in_images),
]
TRAINING: list[Section[RunResult]] = [
    Section("What was learned", [weights.template, weights.components], RunResult.is_of_images),
    Section(
        "Training",
        [
            training.rounds_table,
            training.gain_per_round,
            training.cross_validation,
            examples.learning_curve,
        ],
    ),
    Section("Extras", [examples.first_components, examples.t_sne, animation.sliding_window]),
    Section("Spec", [_spec]),
]
