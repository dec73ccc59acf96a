"""Commands for other libraries' models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Model, Output

app = Typer()
ConverterName = Annotated[str, Argument(help="The other library's format, such as opencv-hog.")]


@app.command("import")
def import_model(
    converter: ConverterName,
    file: Annotated[Path, Argument(help="The other library's file.")],
    output: Output,
    label: Annotated[str | None, Option(help="The name of what it detects.")] = None,
) -> None:
    """Make a model from another library's detector."""
    slidebox.import_model(converter, file, output, **({"label": label} if label else {}))


@app.command("export")
def export_model(converter: ConverterName, model: Model, output: Output) -> None:
    """Write a model in another library's format."""
    slidebox.export_model(converter, model, output)
