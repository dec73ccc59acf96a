"""Commands that make one model of another."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Corners, Jobs, Model, Offsets, Output, seconds_in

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
def export_model(
    converter: Annotated[str, Argument(help="The format: onnx or opencv-hog.")],
    model: Model,
    output: Output,
    size: Annotated[
        tuple[int, int] | None,
        Option(metavar="WIDTH HEIGHT", help="Of the images that an ONNX graph takes."),
    ] = None,
) -> None:
    """Write a model in another library's format."""
    slidebox.export_model(converter, model, output, **({"size": size} if size else {}))


@app.command()
def lift(
    model: Annotated[str, Argument(help="A 2D model.")],
    calibration: Annotated[Path, Argument(help="A calibration file or folder.")],
    out: Annotated[Path, Option("--out", "-o", help="The multi-view model to write.")],
    footage: Annotated[
        list[Path] | None,
        Argument(help="Unlabelled videos or folders of frames, one a camera, to learn from."),
    ] = None,
    region: Corners = None,
    size: Annotated[
        tuple[float, float, float] | None,
        Option(metavar="X Y Z", help="The object's extent. A person's is known."),
    ] = None,
    volume: Annotated[str, Option(help="box, on the region's floor, or sphere.")] = "box",
    step: Annotated[float | None, Option(help="Between the places that are tried.")] = None,
    pool: Annotated[
        str | None,
        Option(help="Use only the model's scan: mean, median, min or max of its scores."),
    ] = None,
    offsets: Offsets = None,
    jobs: Jobs = None,
) -> None:
    """Use a 2D model on a rig of cameras, with no labels."""
    from slidebox.models.archive import claim_model

    claim_model(out)  # before any training
    lifted = slidebox.lift(
        model,
        calibration,
        region,
        size,
        volume,
        step,
        pool,
        footage=footage or (),
        offsets=seconds_in(offsets),
        jobs=jobs,
    )
    lifted.save(out)
