"""`slidebox run`: spec in, trained detector and evaluation out."""

import os
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox.detectors.detector import Detector
from slidebox.runs import OUTPUTS, perform, read_data
from slidebox.specs.files import (
    Overrides,
    SpecLike,
    data_folder,
    load_spec,
    spec_tables,
    spec_title,
)
from slidebox.support.outputs import OutputFolder
from slidebox.support.progress import log


@frozen
class Run:
    """What a run made. `metrics` is the content of metrics.json."""

    detector: Detector
    metrics: dict[str, Any]
    folder: Path


def run(
    spec: SpecLike,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    jobs: int | None = None,
) -> Run:
    """Train, evaluate and report, as a spec says.

    Parameters
    ----------
    spec
        A TOML file, its tables, or a `Spec`.
    data
        What the spec's data paths are relative to; else `SLIDEBOX_DATA`, else the spec's folder.
    out
        The output folder; by default runs/ and the spec's name.
    overrides
        As for `load_spec`.
    jobs
        Threads; all cores by default.

    Returns
    -------
    Run
        The `detector`, its `metrics`, and the `folder` with the model and the report.

    Examples
    --------
    >>> slidebox.run("spec.toml", overrides={"training.rounds": 0}).metrics["measured_on"]
    'validation'
    """
    checked, title = load_spec(spec, overrides), spec_title(spec, "run")
    if "sweep" in spec_tables(spec):
        log.info("Running the base of this spec; `slidebox sweep` runs all that it lists.")
    images = read_data(checked, data_folder(spec, data))
    folder = OutputFolder(Path(out) if out else Path("runs", title))
    folder.claim(OUTPUTS)
    detector, metrics, files = perform(title, checked, images, jobs)
    folder.replace(files)
    log.info("Wrote the model, the figures and %s", folder.path / "report.html")
    return Run(detector, metrics, folder.path)
