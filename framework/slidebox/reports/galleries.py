"""The best and the worst detections, cut out of their images."""

import heapq
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.reports.blocks import Block, Gallery, Text, Thumbnail
from slidebox.reports.misses import Reason, reasons
from slidebox.reports.result import RunResult
from slidebox.reports.thumbnails import BLUE, GREEN, RED, YELLOW, Case, thumbnails
from slidebox.support.parallel import ordered_map
from slidebox.support.words import counted

SHOWN = 12
MOST_EXPLAINED = 150
"""Images whose misses get a reason; each is read again, and some are scanned again."""


def detections(run: RunResult) -> Iterator[Block]:
    hits: list[Case] = []
    false_alarms: list[Case] = []
    for sample, found in _pairs(run):
        matches, kept = run.judge(sample, found), found.scores >= run.detector.threshold
        for cases, mask in ((hits, matches.hits), (false_alarms, matches.false_alarms)):
            cases += [
                Case(found.scores[i], sample, found.outlines[i], sample.outlines)
                for i in np.flatnonzero(mask & kept)
            ]
    yield Text(
        f"At the model's threshold: {counted(len(hits), 'hit')} and "
        f"{counted(len(false_alarms), 'false alarm')}. Under each is its score; "
        "point at it for the name of its image."
    )
    if hits:
        best = heapq.nlargest(SHOWN, hits, key=lambda case: case.score)
        caption = "Green is the detection, yellow a labelled object."
        yield Gallery("Best hits", caption, len(hits), _thumbnails(run, best, GREEN, YELLOW))
    if false_alarms:
        worst = heapq.nlargest(2 * SHOWN, false_alarms, key=lambda case: case.score)
        caption = "Red is the detection, yellow a labelled object. Look for missing labels here."
        pictures = _thumbnails(run, worst, RED, YELLOW)
        yield Gallery("Worst false alarms", caption, len(false_alarms), pictures)


def misses(run: RunResult) -> Iterator[Block]:
    images = [cases for pair in _pairs(run) if (cases := _missed(run, *pair))]
    total = sum(map(len, images))
    if not total:
        yield Text("No object was missed at the model's threshold.")
        return

    def explain(cases: list[Case]) -> list[tuple[Reason, Case]]:
        sample, kept, boxes = cases[0].sample, cases[0].others, np.array([c.box for c in cases])
        why = reasons(run.detector, run.matcher, sample, kept, boxes)
        return list(zip(why, cases, strict=True))

    chosen = np.linspace(0, len(images) - 1, min(len(images), MOST_EXPLAINED)).round().astype(int)
    by_reason: dict[Reason, list[Case]] = defaultdict(list)
    for explained in ordered_map(explain, [images[index] for index in chosen], run.jobs):
        for reason, case in explained:
            by_reason[reason].append(case)
    ranked = sorted(by_reason.items(), key=lambda pair: -len(pair[1]))
    examined = sum(len(cases) for _, cases in ranked)
    yield Text(
        f"{total:,} of {counted(run.predictions.objects, 'object')} missed at the model's threshold"
        + (f". Of the {examined:,} that were examined: " if examined < total else ": ")
        + ", ".join(f"{len(cases):,} {reason.title}" for reason, cases in ranked)
        + ". Yellow is the missed object, blue a detection nearby. Under each is the score that "
        "it was found at, below the threshold."
    )
    for reason, cases in ranked:
        cases.sort(key=lambda case: case.score)
        spread = np.linspace(0, len(cases) - 1, min(len(cases), SHOWN)).round().astype(int)
        pictures = _thumbnails(run, [cases[index] for index in spread], YELLOW, BLUE)
        yield Gallery(reason.title.capitalize(), reason.value, len(cases), pictures)


def _pairs(run: RunResult) -> Iterator[tuple[Sample, Detections]]:
    return zip(run.predictions.samples, run.predictions.found or (), strict=True)


def _missed(run: RunResult, sample: Sample, found: Detections) -> list[Case]:
    matches, threshold = run.judge(sample, found), run.detector.threshold
    scores, kept = np.full(len(sample.objects), -np.inf), found.outlines[found.scores >= threshold]
    scores[matches.truth[matches.hits]] = found.scores[matches.hits]
    missed = np.flatnonzero(scores < threshold)
    return [Case(scores[index], sample, sample.outlines[index], kept) for index in missed]


def _thumbnails(run: RunResult, cases: list[Case], colour: str, others: str) -> list[Thumbnail]:
    return thumbnails(cases, (colour, others), run.spec.window.object, run.jobs)
