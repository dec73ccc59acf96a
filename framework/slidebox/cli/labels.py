"""Commands that take labelled images."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.cli.options import Jobs, Labels, Split
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable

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
    figures = slidebox.evaluate(model, labels, split, protocol or (), label, jobs, threshold)
    print(json.dumps(figures, indent=2))


@app.command()
def check(
    labels: Labels,
    split: Split = None,
    format: Annotated[str | None, Option(help="A format's name; recognised by default.")] = None,
    draw: Annotated[Path, Option(help="A folder for drawings of multi-view data.")] = Path("check"),
    jobs: Jobs = None,
) -> None:
    """Count labels, list their problems, and draw multi-view data into each view."""
    found = slidebox.check(labels, split, format, draw, jobs)
    print(f"Format: {found.format}")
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
    if found.drawings:
        print(f"Drawings: {len(found.drawings)} in {draw}")
    print(f"Problems: {len(found.problems)}", *map(printable, found.problems), sep="\n  ")
    if found.problems:
        raise SlideboxError("The labels have problems.")


def _print_spreads(spreads: dict[str, list[float]], indent: int) -> None:
    for name, (least, median, most) in spreads.items():
        print(f"{' ' * indent}{name}: {least:g} to {most:g}, median {median:g}")
