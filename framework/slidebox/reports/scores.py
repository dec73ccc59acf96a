"""Plots of what happens as the threshold moves."""

from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from scipy.special import ndtri

from slidebox.evaluation.protocol import Curve
from slidebox.reports.blocks import Plot
from slidebox.reports.curves import curve_axes
from slidebox.reports.plots import BLUE, GREEN, GREY, ORANGE, as_svg, logarithmic, new_axes, thinned
from slidebox.reports.result import RunResult
from slidebox.support.arrays import Array

DEVIATE_TICKS = np.array([1e-6, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])


def protocol_curves(run: RunResult) -> Iterator[Plot]:
    for index, curve in enumerate(run.shown.curves if run.shown else (), 1):
        yield Plot(f"curve-{index}.svg", as_svg(curve_axes([curve])), curve.title)


def error_trade_off(run: RunResult) -> Iterator[Plot]:
    """ROC and DET need a count of negatives, which only windows have."""
    counts = run.counts
    if not counts.false_alarms.any():
        return
    misses = 1 - counts.recall
    if run.protocol.needs_detections:
        rates, x_label = counts.false_alarms_per_image, "False alarms per image"
    else:
        rates, x_label = counts.false_alarms / counts.false_alarms[-1], "False positive rate"
        yield _roc(run, rates)
        yield _normal_deviates(run, rates, misses)
    # A protocol that has drawn this already, perhaps from more windows, has the last word.
    drawn = run.shown and any(curve.logarithmic for curve in run.shown.curves)
    if not drawn and ((rates > 0) & (misses > 0)).any():
        axes = curve_axes([Curve("", x_label, "Miss rate", rates, misses, logarithmic=True)])
        caption = _mark_points(run, axes, *(np.where(v > 0, v, np.nan) for v in (rates, misses)))
        yield Plot("det.svg", as_svg(axes), "DET, on log axes", caption)


def _roc(run: RunResult, rates: Array) -> Plot:
    axes, recall = new_axes("False positive rate", "True positive rate"), run.counts.recall
    axes.plot(np.append(0, thinned(rates)), np.append(0, thinned(recall)), color=BLUE)
    axes.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Chance")
    return Plot("roc.svg", as_svg(axes), "ROC", "Object windows against background windows.")


def _normal_deviates(run: RunResult, rates: Array, misses: Array) -> Plot:
    # A rate of 0 is infinitely far away, so it is drawn at half of one error.
    least = 0.5 / run.counts.false_alarms[-1], 0.5 / run.counts.objects
    x, y = (ndtri(v.clip(low, 1 - low)) for v, low in zip((rates, misses), least, strict=True))
    axes = new_axes("False positive rate (%)", "Miss rate (%)")
    axes.plot(thinned(x), thinned(y), color=BLUE)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks(ndtri(DEVIATE_TICKS), [f"{100 * tick:g}" for tick in DEVIATE_TICKS])
    axes.set(xlim=(x.min() - 0.15, 1), ylim=(y.min() - 0.15, 1))
    caption = f"{_mark_points(run, axes, x, y)} A rate of 0 is drawn at half of one error."
    return Plot("det-normal.svg", as_svg(axes), "DET, on normal-deviate axes", caption)


def _mark_points(run: RunResult, axes: Axes, x: Array, y: Array) -> str:
    """Mark the least cost and the model's threshold, and say what the first means."""
    counts, cost = run.counts, run.spec.threshold.miss_cost
    best = int(
        np.argmax(np.where(counts.can_cut, cost * counts.hits - counts.false_alarms, -np.inf))
    )
    kept = int((counts.scores >= run.detector.threshold).sum())
    for index, marker, colour, label in (
        (kept - 1, "o", GREY, "The model's threshold"),
        (best, "D", ORANGE, "Least cost"),
    ):
        if index >= 0 and np.isfinite(x[index] + y[index]):
            size = 9 if marker == "o" else 5
            axes.plot(x[index], y[index], marker, color=colour, label=label, markersize=size)
    return (
        f"With a miss costing {cost:g} and a false alarm 1, "
        f"the cost is least at a threshold of {counts.scores[best]:.2f}."
    )


def against_threshold(run: RunResult) -> Iterator[Plot]:
    counts, axes = run.counts, new_axes("Threshold", "")
    if not len(counts.scores):
        return
    for name, values, colour in (
        ("Precision", counts.precision, BLUE),
        ("Recall", counts.recall, ORANGE),
        ("F-score", counts.f_score(), GREEN),
    ):
        axes.plot(thinned(counts.scores), thinned(values), color=colour, label=name)
    axes.axvline(run.detector.threshold, color=GREY, linestyle="--")
    axes.set_ylim(0, 1.02)
    best = int(np.argmax(counts.f_score()))
    caption = (
        f"The dashed line is the model's threshold. On these images F is highest, "
        f"{counts.f_score()[best]:.3f}, at {counts.scores[best]:.2f}."
    )
    yield Plot("threshold.svg", as_svg(axes), "Figures against the threshold", caption)


def score_histograms(run: RunResult) -> Iterator[Plot]:
    counts, axes = run.counts, new_axes("Score", "Count")
    finite = np.isfinite(counts.scores)
    if not finite.any():
        return
    edges = np.histogram_bin_edges(counts.scores[finite], 40)
    names = ("Hits", "False alarms") if run.protocol.needs_detections else ("Objects", "Background")
    totals = counts.hits, counts.false_alarms
    for name, total, colour in zip(names, totals, (BLUE, ORANGE), strict=True):
        heights, _ = np.histogram(counts.scores, edges, weights=np.diff(total, prepend=0))
        axes.stairs(heights, edges, fill=True, alpha=0.6, color=colour, label=name)
    axes.axvline(run.detector.threshold, color=GREY, linestyle="--")
    axes.set_yscale("log")
    axes.set_ylim(bottom=0.7)
    logarithmic(axes.yaxis)
    caption = "The less they overlap, the better. The dashed line is the model's threshold."
    yield Plot("scores.svg", as_svg(axes), "Scores", caption)
