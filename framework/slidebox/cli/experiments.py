"""Commands that take a spec."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Jobs, Scheduler
from slidebox.support.errors import SlideboxError

app = Typer()

SpecFile = Annotated[Path, Argument(help="An experiment spec, in TOML.")]
Data = Annotated[Path | None, Option(help="What the spec's data paths are relative to.")]
Out = Annotated[Path | None, Option(help="The output folder; runs/NAME by default.")]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=TOML_VALUE", help="Change a key of the spec.")
]


@app.command()
def run(
    spec: SpecFile, data: Data = None, out: Out = None, settings: Settings = None, jobs: Jobs = None
) -> None:
    """Train, evaluate and report, as a spec says."""
    metrics = slidebox.run(spec, data, out, settings or (), jobs).metrics
    figures = {name: value for name, value in metrics.items() if not isinstance(value, dict | list)}
    print(json.dumps(figures, indent=2))


@app.command()
def sweep(
    spec: SpecFile,
    data: Data = None,
    out: Out = None,
    settings: Settings = None,
    jobs: Annotated[
        int | None,
        Option(min=1, help="Cores to use; all by default. On a cluster, the threads of each run."),
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Do a run for each value and seed in a spec's [sweep] table. Finished runs are reused."""
    done = slidebox.sweep(spec, data, out, settings or (), jobs, scheduler)
    print((done.folder / "results.csv").read_text("utf-8"), end="")
    if done.failures:
        raise SlideboxError(f"{len(done.failures)} of the {len(done.rows)} runs failed.")
