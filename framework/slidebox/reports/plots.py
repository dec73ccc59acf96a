"""What all plots share. No pyplot, which keeps global state and may want a screen."""

import io
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import matplotlib
import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure

from slidebox.support.arrays import Array
from slidebox.support.escaping import printable

BLUE, ORANGE, GREEN, GREY = "#1f6feb", "#d9730d", "#1a7f37", "#6e7781"
COLOURS = (BLUE, ORANGE, GREEN, "#cf222e", "#8250df", "#1b9aaa", "#bf3989", "#7d4e00")
SIZE = 4.4, 3.3
MOST_POINTS = 1000
DASHES, MARKERS = ("-", "--", ":", "-."), "osD^v"


class Style(NamedTuple):
    """How one thing is drawn in every plot of a report."""

    colour: str
    dashes: str = "-"
    marker: str = "o"

    @classmethod
    def numbered(cls, number: int) -> Style:
        """When the colours run out, they come again with other dashes and markers."""
        turn, colour = divmod(number, len(COLOURS))
        return cls(COLOURS[colour], DASHES[turn % len(DASHES)], MARKERS[turn % len(MARKERS)])


def plain(text: str, longest: int = 60) -> str:
    """A user's text, which matplotlib must not take for mathematics or a hidden label."""
    text = printable(text)
    text = text if len(text) <= longest else text[: longest - 1] + "…"
    return (" " if text.startswith("_") else "") + text.replace("$", r"\$")


def new_axes(x_label: str, y_label: str, size: tuple[float, float] = SIZE) -> Axes:
    """Empty axes in the style of the reports."""
    axes = Figure(figsize=size, layout="constrained").subplots()
    axes.set(xlabel=plain(x_label), ylabel=plain(y_label), axisbelow=True)
    axes.grid(alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)
    return axes


def logarithmic(axis: Axis) -> None:
    """Call it after plotting, since the ticks depend on the range."""
    axis.axes.set(**{"xscale" if axis is axis.axes.xaxis else "yscale": "log"})
    low, high = axis.get_view_interval()
    steps = (1, 2, 3, 4, 6, 8) if high < 12 * low else (1, 2, 5) if high < 300 * low else (1,)
    axis.set_major_locator(ticker.LogLocator(subs=steps))
    axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axis.set_minor_locator(ticker.NullLocator())


def mark_values(axes: Axes, values: list[float]) -> None:
    """A tick at each value that was tried, on a log scale if they are spread like one."""
    if min(values) > 0 and max(values) >= 16 * min(values):
        logarithmic(axes.xaxis)
    ticks = sorted(set(values))[:: -(-len(set(values)) // 8)]
    axes.set_xticks(ticks, [f"{tick:.5g}" for tick in ticks])


def legend_below(axes: Axes, names: Sequence[str]) -> None:
    """Name the first lines. Long names would hide them, so the figure grows to make room."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    figure.set_figheight(figure.get_figheight() + 0.1 + 0.19 * len(names))
    lines, labels = axes.lines[: len(names)], [plain(name, 52) for name in names]
    figure.legend(lines, labels, loc="outside lower left", fontsize=9, frameon=False)


def name_points(axes: Axes, points: Sequence[tuple[float, float, str, str]]) -> None:
    """Name each (x, y, name, colour) in a column on the right, where no two names can collide."""
    for place, (x, y, name, colour) in enumerate(sorted(points, key=lambda point: point[1])):
        axes.annotate(
            plain(name),
            (x, y),
            (1.03, (place + 0.5) / len(points)),
            textcoords="axes fraction",
            color=colour,
            fontsize=9,
            va="center",
            arrowprops={"arrowstyle": "-", "color": colour, "alpha": 0.35, "relpos": (0, 0.5)},
        )


def as_svg(axes: Axes) -> bytes:
    """The finished plot, with a legend if its lines have labels."""
    figure = axes.get_figure(root=True)
    assert figure is not None
    if axes.get_legend_handles_labels()[0]:
        axes.legend(fontsize=9, framealpha=0.85, edgecolor="none")
    # Text is left to the viewer, which has the letters that matplotlib's font lacks.
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "slidebox"}),
        warnings.catch_warnings(action="ignore", category=UserWarning),
    ):
        figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return file.getvalue()


def thinned(values: Array) -> Array:
    """A long curve with all of its start, where the steps show, and ever less of the rest."""
    if len(values) <= MOST_POINTS:
        return values
    ranks = np.unique(np.geomspace(1, len(values), MOST_POINTS).round().astype(int))
    return np.asarray(values[ranks - 1])
