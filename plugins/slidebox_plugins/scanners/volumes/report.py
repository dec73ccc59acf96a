"""What a multi-view detector found, in the views and from above, and what its parts are worth."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from slidebox import Sample, Scanner
from slidebox.boxes import centres, sizes
from slidebox.components import counted, figure_name, figure_text
from slidebox.multiview import Views, draw_views
from slidebox.reports import (
    BLUE,
    GREY,
    Block,
    Cell,
    Plot,
    RunResult,
    Section,
    Table,
    Text,
    as_svg,
    encoded,
    logarithmic,
    new_axes,
)
from slidebox_plugins.scanners.volumes import misses
from slidebox_plugins.scanners.volumes.ablations import effort_with, figures_with
from slidebox_plugins.scanners.volumes.outcomes import outcomes, plan_axes, rig_of

RESCANNED = 16
"""Instants that are searched again for each variant of the scan."""
HIT, FALSE_ALARM, MISSED = "#00e676", "#ff3d3d", "#40c4ff"


def sections(
    fewer_views: Sequence[Scanner], focuses: Sequence[Scanner]
) -> list[Section[RunResult]]:
    variants = [partial(cameras, fewer_views), partial(focus, focuses)]
    errors = [misses.causes, misses.by_views, misses.from_above, misses.moda_against_threshold]
    return [
        Section("Detections in the views", [detections], RunResult.has_detections),
        Section("Misses", errors, RunResult.has_detections),
        Section("Occupancy", [occupancy], RunResult.has_detections),
        Section("Cameras and focus", variants, RunResult.has_detections),
    ]


def detections(run: RunResult) -> Iterator[Block]:
    results = outcomes(run)
    errors = [len(each.false_alarms) + len(each.missed) for each in results]
    shown = {int(np.argmax(errors)): "The instant with the most errors"}
    shown.setdefault(int(np.argmax([len(each.hits) for each in results])), "The most hits")
    shown.setdefault(len(results) // 2, "The middle instant")
    yield Text(
        "At the model's threshold. Green is a hit, red a false alarm and blue a missed object. "
        "The yellow grid is the floor of the region. Lengths are in the calibration's units."
    )
    for number, (index, title) in enumerate(shown.items(), 1):
        sample, hits, false_alarms, missed, _ = results[index]
        groups = {HIT: hits, FALSE_ALARM: false_alarms, MISSED: missed}
        colours = [colour for colour, boxes in groups.items() for _ in boxes]
        views = Views(sample.image.images, rig_of(run))
        drawing = draw_views(views, np.vstack([*groups.values()]), colours)
        yield Plot(f"instant-{number}.jpg", encoded(drawing, "JPEG"), title, sample.name, wide=True)


def occupancy(run: RunResult) -> Iterator[Block]:
    from scipy.ndimage import gaussian_filter

    labelled = np.vstack([sample.objects for sample in run.predictions.samples])
    found = np.vstack([np.vstack([each.hits, each.false_alarms]) for each in outcomes(run)])
    width = float(np.median(sizes(labelled)[:, 0]))
    corners = np.vstack([centres(labelled), *(rig_of(run).region or ())])[:, :2]
    span = np.column_stack([corners.min(axis=0) - width, corners.max(axis=0) + width])
    bins = np.clip(2 * np.ptp(span, axis=1) / width, 4, 200).astype(int).tolist()
    maps = {
        name: gaussian_filter(np.histogramdd(centres(boxes)[:, :2], bins, span.tolist())[0], 1)
        for name, boxes in (("labelled", labelled), ("detected", found))
    }
    for name, counts in maps.items():
        axes = plan_axes(rig_of(run))
        axes.use_sticky_edges = False
        hottest = max(each.max() for each in maps.values())
        axes.imshow(counts.T, "Blues", vmax=hottest, origin="lower", extent=tuple(span.flat))
        axes.autoscale()
        caption = "From above, over all the instants. Both maps have one scale; darker is more."
        yield Plot(f"occupancy-{name}.svg", as_svg(axes), f"Occupancy, as {name}", caption)


def cameras(scanners: Sequence[Scanner], run: RunResult) -> Iterator[Block]:
    if len(scanners) < 2:
        return
    samples = _some(run)
    figures = [
        figures_with(each, run.detector, samples, run.matcher, run.jobs) for each in scanners
    ]
    name = "ap" if "ap" in figures[0] else run.matcher.headline
    axes, counts = new_axes("Cameras", figure_name(name)), range(1, len(figures) + 1)
    axes.plot(counts, [each[name] for each in figures], "o-", color=BLUE)
    axes.set_xticks(counts)
    caption = (
        f"On {counted(len(samples), 'instant')}. Cameras are added in the scanner's order, and "
        "the others are masked; the model is not trained again."
    )
    yield Plot("gain-per-camera.svg", as_svg(axes), "The gain per added camera", caption)


def focus(scanners: Sequence[Scanner], run: RunResult) -> Iterator[Block]:
    if not scanners:
        return
    samples = _some(run)
    efforts = [effort_with(each, run.detector, samples, run.matcher, run.jobs) for each in scanners]
    whole, *focused = efforts
    savings = [whole.boxes / max(effort.boxes, 1) for effort in efforts]
    axes = new_axes("Times fewer boxes scored", "Recall")
    axes.axhline(whole.recall, color=GREY, linestyle="--", label="Without the focus")
    axes.plot(savings[1:], [effort.recall for effort in focused], "o-", color=BLUE)
    logarithmic(axes.xaxis)
    caption = f"On {counted(len(samples), 'instant')}, as the 2D model's threshold rises."
    yield Plot("focus.svg", as_svg(axes), "Recall against work saved by the focus", caption)
    rows = [
        [Cell(f"{e.boxes:,.0f}"), Cell(f"{saving:,.1f}"), *map(_cell, (e.recall, e.precision))]
        for e, saving in zip(efforts, savings, strict=True)
    ]
    yield Table(("Boxes an instant", "Times fewer", "Recall", "Precision"), rows)


def _cell(value: float) -> Cell:
    return Cell(figure_text(value))


def _some(run: RunResult) -> Sequence[Sample]:
    samples = [sample for sample in run.predictions.samples if len(sample.objects)]
    return samples[:: -(-len(samples) // RESCANNED)]
