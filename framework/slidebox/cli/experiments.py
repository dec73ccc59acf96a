"""Commands that take a spec."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Jobs

app = Typer()


@app.command()
def run(
    spec: Annotated[Path, Argument(help="An experiment spec, in TOML.")],
    data: Annotated[Path | None, Option(help="What the spec's data paths are relative to.")] = None,
    out: Annotated[Path | None, Option(help="The output folder; runs/NAME by default.")] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=TOML_VALUE", help="Change a key of the spec."),
    ] = None,
    jobs: Jobs = None,
) -> None:
    """Train, evaluate and report, as a spec says."""
    metrics = slidebox.run(spec, data, out, settings or (), jobs).metrics
    figures = {name: value for name, value in metrics.items() if not isinstance(value, dict | list)}
    print(json.dumps(figures, indent=2))
