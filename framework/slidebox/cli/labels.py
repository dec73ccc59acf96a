"""Commands that take labelled images."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Corners, Jobs, Labels, Split
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.garbage import starting_up

if TYPE_CHECKING:
    from slidebox.commands.check import Checked
    from slidebox.multiview import Rig

app = Typer()


@app.command()
def evaluate(
    model: Annotated[str, Argument(help="A model file, or detections as jsonl or coco.")],
    labels: Labels,
    split: Split = None,
    protocol: Annotated[
        list[str] | None, Option(help="A protocol's name; the model's own by default.")
    ] = None,
    label: Annotated[
        list[str] | None, Option(help="A class to measure; repeat for more. All by default.")
    ] = None,
    threshold: Annotated[float | None, Option(help="Replaces the model's own.")] = None,
    jobs: Jobs = None,
) -> None:
    """Measure a model against labelled images."""
    with starting_up():
        run = slidebox.evaluate
    figures = run(model, labels, split, protocol or (), label, jobs, threshold)
    print(json.dumps(figures, indent=2))


@app.command()
def check(
    labels: Annotated[Path, Argument(help="A label file or folder, or a calibration alone.")],
    frames: Annotated[
        list[Path] | None,
        Argument(help="For a calibration: an image, a video or a folder from each camera."),
    ] = None,
    region: Corners = None,
    split: Split = None,
    format: Annotated[str | None, Option(help="A format's name; recognised by default.")] = None,
    draw: Annotated[Path, Option(help="A folder for drawings of multi-view data.")] = Path("check"),
    jobs: Jobs = None,
) -> None:
    """Count labels and list their problems. Draw multi-view data, or a calibration alone."""
    found = slidebox.check(labels, split, format, draw, jobs, frames or (), region)
    print(f"Format: {found.format}")
    if found.rig:
        _print_rig(found.rig)
    else:
        _print_labels(found)
    if found.drawings:
        print(f"Drawings: {len(found.drawings)} in {draw}")
    print(f"Problems: {len(found.problems)}", *map(printable, found.problems), sep="\n  ")
    if found.problems:
        raise SlideboxError(f"The {'calibration has' if found.rig else 'labels have'} problems.")


def _print_rig(rig: Rig) -> None:
    for number, camera in enumerate(rig.cameras, 1):
        place = " ".join(f"{value:.5g}" for value in camera.centre.round(9) + 0)
        print(f"C{number}: {printable(camera.name)}, at {place}")
    if rig.region:
        print("Region:", *(f"{value + 0:g}" for corner in rig.region for value in corner))


def _print_labels(found: Checked) -> None:
    unit = "Instants" if "Z" in found.sizes else "Images"
    print(f"{unit}: {found.images}, {found.without_objects} of them without objects")
    counts = ", ".join(f"{count} {printable(name)}" for name, count in found.objects.items())
    print(f"Objects: {counts or 'none'}; {found.ignored} ignored")
    for name, own in found.classes.items():
        print(f"  {printable(name)}, in {own.images} of the images")
        spreads = {"width": own.width, "height": own.height, "width / height": own.aspect}
        _print_spreads({key: [round(v, 2) for v in spread] for key, spread in spreads.items()}, 4)
    if not found.classes:
        _print_spreads(found.sizes, 2)


def _print_spreads(spreads: dict[str, list[float]], indent: int) -> None:
    for name, (least, median, most) in spreads.items():
        print(f"{' ' * indent}{name}: {least:g} to {most:g}, median {median:g}")
