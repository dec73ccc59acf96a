"""The command that finds objects."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Jobs, Model, Offsets, Range, Scheduler, seconds_in
from slidebox.cli.printing import Layout, print_detections
from slidebox.support.errors import SlideboxError
from slidebox.support.garbage import starting_up

app = Typer()


@app.command()
def detect(
    model: Model,
    inputs: Annotated[
        list[Path],
        Argument(help="Images, videos or folders; for a multi-view model, one a camera."),
    ],
    threshold: Annotated[float | None, Option(help="Replaces the model's own.")] = None,
    layout: Annotated[
        Layout, Option("--format", help="How to print or save the results.")
    ] = Layout.TABLE,
    draw: Annotated[Path | None, Option(help="A folder for copies with the boxes drawn.")] = None,
    min_size: Annotated[float | None, Option(help="The smallest height, in pixels.")] = None,
    max_size: Annotated[float | None, Option(help="The largest height, in pixels.")] = None,
    turn: Annotated[
        float | None,
        Option(metavar="DEGREES", help="Search so far each way; 180 is the whole circle."),
    ] = None,
    region: Annotated[
        tuple[float, float, float, float] | None,
        Option(metavar="X1 Y1 X2 Y2", help="Search only this part of each image."),
    ] = None,
    clip: Annotated[bool, Option("--clip", help="End boxes at the image's edge.")] = False,
    output: Annotated[
        Path | None,
        Option("--output", "-o", help="The new folder for yolo or voc; labelled by default."),
    ] = None,
    ground_truth: Annotated[
        Path | None, Option(help="The COCO file whose ids coco-results are to have.")
    ] = None,
    range: Range = None,
    offsets: Offsets = None,
    jobs: Jobs = None,
    scheduler: Scheduler = None,
) -> None:
    """Find objects in images and videos."""
    if output and layout not in (Layout.YOLO, Layout.VOC):
        raise SlideboxError("-o is for --format yolo or voc. Other formats go to standard output.")
    if (layout == Layout.COCO_RESULTS) != bool(ground_truth):
        raise SlideboxError(
            "--format coco-results and --ground-truth go together: results have the ids of your "
            "COCO label file. --format coco needs none."
        )
    if layout in (Layout.YOLO, Layout.VOC):
        output = output or Path("labelled")
        if draw and draw.resolve().is_relative_to(output.resolve()):
            raise SlideboxError(f"Give --draw a folder outside {output}, which is to train on.")
    with starting_up():
        detector, search = slidebox.load(model), slidebox.detect
    results = search(
        detector,
        inputs,
        threshold,
        min_size,
        max_size,
        draw,
        jobs,
        scheduler,
        fork=True,
        range=range,
        turn=turn,
        region=region,
        clip=clip,
        offsets=seconds_in(offsets),
    )
    searching = detector if turn is None else detector.turning(turn)
    if failures := print_detections(results, layout, searching, inputs, output, ground_truth):
        raise SlideboxError(f"{failures} of the inputs failed.")


@app.command("compile")
def compile_kernels(
    models: Annotated[
        list[str] | None, Argument(help="Model files or names; all the bundled ones by default.")
    ] = None,
    turn: Annotated[bool, Option("--turn", help="Also what `detect --turn` needs.")] = False,
) -> None:
    """Compile ahead what detection needs on this processor, and list the folders that hold it."""
    for folder in slidebox.compile_kernels(models or (), turn):
        print(folder)
