"""Plots, as SVG. No pyplot, which keeps global state and may want a screen."""

import io

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from slidebox.evaluation.protocol import Curve
from slidebox.evaluation.tally import Tally
from slidebox.support.arrays import Array

BLUE, ORANGE, GREEN, GREY = "#1f6feb", "#d9730d", "#1a7f37", "#6e7781"
MOST_POINTS = 4000


def new_axes(x_label: str, y_label: str) -> Axes:
    axes = Figure(figsize=(4.8, 3.5), layout="constrained").subplots()
    axes.set_xlabel(x_label, parse_math=False)
    axes.set_ylabel(y_label, parse_math=False)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def as_svg(axes: Axes) -> bytes:
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def thinned(values: Array) -> Array:
    """A long curve with all of its start, where the steps show, and ever less of the rest."""
    if len(values) <= MOST_POINTS:
        return values
    ranks = np.unique(np.geomspace(1, len(values), MOST_POINTS).round().astype(int))
    return np.asarray(values[ranks - 1])


def curve_plot(curve: Curve) -> bytes:
    axes = new_axes(curve.x_label, curve.y_label)
    axes.plot(thinned(curve.x), thinned(curve.y), color=BLUE, drawstyle="steps-post")
    if curve.logarithmic and ((curve.x > 0) & (curve.y > 0)).any():
        axes.set(xscale="log", yscale="log")
        axes.yaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
        axes.yaxis.set_minor_formatter(ticker.NullFormatter())
    else:
        axes.set(xlim=(0, max(1.02, curve.x.max(initial=0))), ylim=(0, 1.02))
    return as_svg(axes)


def threshold_plot(tally: Tally, threshold: float) -> bytes:
    axes = new_axes("Threshold", "")
    for name, values, colour in (
        ("Precision", tally.precision, BLUE),
        ("Recall", tally.recall, ORANGE),
        ("F-score", tally.f_score(), GREEN),
    ):
        axes.plot(thinned(tally.scores), thinned(values), color=colour, label=name)
    axes.axvline(threshold, color=GREY, linestyle="--", label="The model's")
    axes.set_ylim(0, 1.02)
    axes.legend(frameon=False)
    return as_svg(axes)
