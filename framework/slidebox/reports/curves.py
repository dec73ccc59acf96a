"""The protocols' own curves: drawn for one run, and kept so that a sweep can compare runs."""

import json
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from slidebox.evaluation.protocol import Curve
from slidebox.reports.plots import BLUE, Style, logarithmic, new_axes, thinned
from slidebox.support.outputs import PLOTS

CURVES_FILE = f"{PLOTS}/curves.json"
USUAL = Style(BLUE)


def curve_axes(curves: Sequence[Curve], styles: Sequence[Style] = (USUAL,)) -> Axes:
    """Curves of one kind, each in its style."""
    first = curves[0]
    axes = new_axes(first.x_label, first.y_label)
    for curve, style in zip(curves, styles, strict=True):
        x, y = thinned(curve.x), thinned(curve.y)
        axes.plot(x, y, color=style.colour, linestyle=style.dashes, drawstyle="steps-post")
    if first.logarithmic and any(((curve.x > 0) & (curve.y > 0)).any() for curve in curves):
        logarithmic(axes.xaxis)
        logarithmic(axes.yaxis)
    else:
        axes.set_xlim(0, 1.02 * max(curve.x.max(initial=1) for curve in curves))
        axes.set_ylim(0, 1.02 * max(curve.y.max(initial=1) for curve in curves))
    return axes


def curves_bytes(curves: Sequence[Curve]) -> bytes:
    def table(curve: Curve) -> dict[str, object]:
        return {
            "title": curve.title,
            "x_label": curve.x_label,
            "y_label": curve.y_label,
            "logarithmic": curve.logarithmic,
            "x": thinned(np.asarray(curve.x)).tolist(),
            "y": thinned(np.asarray(curve.y)).tolist(),
        }

    return json.dumps([table(curve) for curve in curves]).encode()


def read_curves(content: bytes) -> list[Curve]:
    return [
        Curve(**table | {axis: np.array(table[axis], np.float64) for axis in "xy"})
        for table in json.loads(content)
    ]
