"""Commands that take labelled images."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Jobs

app = Typer()


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A model file, or a .jsonl file of detections.")],
    labels: Annotated[Path, Argument(help="A label file or folder.")],
    split: Annotated[str | None, Option(help="One of the data set's own splits.")] = None,
    protocol: Annotated[
        list[str] | None, Option(help="A protocol's name; the model's own by default.")
    ] = None,
    label: Annotated[str | None, Option(help="The class in the labels to measure.")] = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model against labelled images."""
    print(
        json.dumps(slidebox.evaluate(model, labels, split, protocol or (), label, jobs), indent=2)
    )
