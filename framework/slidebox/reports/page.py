"""report.html: one file that needs nothing else."""

import base64
import inspect
import io
from collections.abc import Mapping
from typing import Any

import jinja2
import numpy as np
from PIL import Image

from slidebox.core.detector import Detector
from slidebox.evaluation.trials import Assessment
from slidebox.reports.galleries import galleries
from slidebox.reports.plots import curve_plot, threshold_plot
from slidebox.specs.files import spec_text
from slidebox.specs.spec import Spec
from slidebox.training.loop import Trained

FIGURE_NAMES = {"ap": "Average precision", "log_average_miss_rate": "Log-average miss rate"}


def run_report(
    title: str, spec: Spec, trained: Trained, shown: Assessment | None, metrics: Mapping[str, Any]
) -> str:
    detector, protocol = trained.detector, spec.evaluation.protocols[0]
    plots = [(curve.title, curve_plot(curve)) for curve in shown.curves] if shown else []
    if shown:
        plot = threshold_plot(protocol.tally(shown.trial), detector.threshold)
        plots.append(("Figures against the threshold", plot))
    formats = [source.format for source in (*spec.data.train, *spec.data.test) if source.format]
    return _render(
        "run.html",
        title=title,
        spec=spec,
        spec_text=spec_text(spec),
        detector=detector,
        metrics=metrics,
        figures=shown.metrics if shown else {},
        data_notes=sorted({inspect.cleandoc(format_.note) for format_ in formats} - {""}),
        rounds=trained.rounds,
        plots=plots,
        templates=_template_pictures(detector),
        galleries=galleries(shown.trial, protocol, detector.threshold)
        if shown and shown.trial.found
        else [],
    )


def _template_pictures(detector: Detector) -> list[tuple[str, bytes]]:
    weights, pipeline = detector.window_scorer.template(), detector.pipeline
    if weights is None:
        return []
    pictures = []
    for title, signed in (("For the object", weights), ("Against it", -weights)):
        picture = pipeline.descriptor.draw(signed, pipeline.window)
        if picture is not None:
            grey = (255 * picture.clip(min=0) / max(picture.max(), 1e-12)).astype(np.uint8)
            Image.fromarray(grey).save(file := io.BytesIO(), "PNG")
            pictures.append((title, file.getvalue()))
    return pictures


def _render(template: str, **values: Any) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("slidebox.reports"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    environment.filters["embed"] = lambda content, kind: (
        f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
    )
    environment.filters["worded"] = lambda name: FIGURE_NAMES.get(
        name, name.replace("_", " ").capitalize()
    )
    return environment.get_template(template).render(**values)
