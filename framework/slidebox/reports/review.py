"""The report of `slidebox train`: what the model gets wrong, and which labels look wrong."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from attrs import frozen

from slidebox.core.sample import Sample
from slidebox.detectors.detector import Detector
from slidebox.evaluation.assessment import Assessment, predict
from slidebox.evaluation.errors import Finding, Outcome, findings
from slidebox.evaluation.protocol import Protocol
from slidebox.reports.blocks import Block, Cards, Cell, Gallery, Table, Text
from slidebox.reports.classes import class_table, confusion_matrix
from slidebox.reports.page import report_files
from slidebox.reports.section import Section
from slidebox.reports.thumbnails import BLUE, RED, YELLOW, Case, shown_name, thumbnails
from slidebox.support.words import COUNTS, counted, figure_name, figure_text

SHOWN, MOST_LISTED = 24, 200
MOST_REVIEWED = 150
"""Training images that are searched for wrong labels, beyond the held-out ones."""
DOUBTS = {
    Outcome.BACKGROUND: "Perhaps an object without a box",
    Outcome.WRONG_CLASS: "Perhaps of another class",
    Outcome.MISPLACED: "Perhaps a box that is off",
}


@frozen(eq=False)
class Review:
    """A trained model, the samples that it was given, and its results on those held out."""

    detector: Detector
    samples: Sequence[Sample]
    validation: Assessment | None
    protocol: Protocol
    jobs: int | None = None

    @cached_property
    def held_out(self) -> list[Finding]:
        return list(findings(self.validation.predictions, self.protocol)) if self.validation else []

    @cached_property
    def others(self) -> list[Sample]:
        """The samples that were never held out, or some of them."""
        held = {s.name for s in self.validation.predictions.samples} if self.validation else set()
        others = [sample for sample in self.samples if sample.name not in held and not sample.crop]
        return others[:: -(-len(others) // MOST_REVIEWED) or 1]


def train_report(title: str, review: Review) -> bytes:
    """One page that needs no other file."""
    return report_files(title, SECTIONS, review)["report.html"]


def _summary(review: Review) -> Iterator[Block]:
    if not (validation := review.validation):
        yield Text("No image could be held out, so the model is not measured.", warning=True)
        return
    figures = {name: value for name, value in validation.metrics.items() if name not in COUNTS}
    yield Cards([(figure_name(name), figure_text(value)) for name, value in figures.items()])
    yield Text(
        f"Measured on {counted(validation.predictions.objects, 'object')} in "
        f"{counted(len(validation.predictions.samples), 'image')}, each by a model that had not "
        f"seen it. The threshold is {review.detector.threshold:.2f}. The method was chosen on "
        "these images too, which flatters the figures a little."
    )
    yield from class_table(validation)


def _confusion(review: Review) -> Iterator[Block]:
    first, *others = review.detector.labels
    return confusion_matrix(review.held_out, "" if others else first)


def _false_alarms(review: Review) -> Iterator[Block]:
    alarms = [each for each in review.held_out if each.outcome not in (Outcome.HIT, Outcome.MISS)]
    caption = "Red is the detection, yellow a labelled object. Point at one for its image's name."
    yield _gallery(review, "The strongest", caption, alarms) if alarms else Text("There are none.")


def _misses(review: Review) -> Iterator[Block]:
    misses = [each for each in review.held_out if each.outcome is Outcome.MISS]
    caption = "Yellow is the object, blue a detection nearby. A score is below the threshold."
    yield _gallery(review, "The lowest", caption, misses) if misses else Text("There are none.")


def _doubtful_labels(review: Review) -> Iterator[Block]:
    seen = predict(review.detector, review.others, review.jobs, "Reviewing the labels")
    everything = [*review.held_out, *findings(seen, review.protocol)]
    # An error that is as sure as most hits are is often the label's.
    sure = np.quantile([e.score for e in everything if e.outcome is Outcome.HIT] or [np.inf], 0.25)
    doubts = [each for each in everything if each.outcome in DOUBTS and each.score >= sure]
    held = len(review.validation.predictions.samples) if review.validation else 0
    yield Text(
        f"A search of {held + len(review.others):,} of {counted(len(review.samples), 'image')} "
        f"found {counted(len(doubts), 'place')} where the model firmly contradicts the labels. "
        "It can also have learned a wrong label, and then agrees with it."
    )
    for outcome, title in DOUBTS.items():
        if own := [each for each in doubts if each.outcome is outcome]:
            yield _gallery(review, title, "Red is the detection, yellow a labelled object.", own)
    rows = [
        [
            Cell(shown_name(each.sample), number=False),
            Cell(DOUBTS[each.outcome], number=False),
            Cell(_case(each).note, number=False),
            Cell(" ".join(f"{value:.0f}" for value in _case(each).box)),
        ]
        for each in doubts[:MOST_LISTED]
    ]
    if rows:
        yield Table(("Image", "Doubt", "Detected", "Box"), rows)


def _gallery(review: Review, title: str, caption: str, errors: Sequence[Finding]) -> Gallery:
    missed = errors[0].outcome is Outcome.MISS
    worst = sorted(errors, key=lambda each: each.score, reverse=not missed)[:SHOWN]
    colours = (YELLOW, BLUE) if missed else (RED, YELLOW)
    pictures = thumbnails([_case(each) for each in worst], colours, jobs=review.jobs)
    return Gallery(title, caption, len(errors), pictures)


def _case(each: Finding) -> Case:
    sample = each.sample
    if each.detection is None:
        label = str(sample.object_labels[each.object])
        return Case(each.score, sample, sample.outlines[each.object], each.found.outlines, label)
    box, note = each.found.outlines[each.detection], each.found[each.detection].label
    if each.outcome is Outcome.WRONG_CLASS:
        note += f", labelled {sample.object_labels[each.object]}"
    return Case(each.score, sample, box, sample.outlines, note)


def _is_measured(review: Review) -> bool:
    return review.validation is not None


SECTIONS: list[Section[Review]] = [
    Section("Summary", [_summary]),
    Section("Confusion matrix", [_confusion], _is_measured),
    Section("False alarms", [_false_alarms], _is_measured),
    Section("Misses", [_misses], _is_measured),
    Section("Labels to check", [_doubtful_labels]),
]
