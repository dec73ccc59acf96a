"""The command that trains with no spec."""

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import slidebox
from slidebox.cli.options import Jobs, Labels, Output, Range, Split
from slidebox.support.escaping import printable
from slidebox.support.garbage import starting_up
from slidebox.support.words import counted

if TYPE_CHECKING:
    from slidebox.planning.selection import TrainedScan

app = Typer()


@app.command()
def train(
    labels: Labels,
    output: Output,
    label: Annotated[
        list[str] | None, Option(help="A class to detect; repeat for more. All by default.")
    ] = None,
    split: Split = None,
    spec: Annotated[Path | None, Option(help="Train by this spec, and choose nothing.")] = None,
    classical: Annotated[
        bool, Option("--classical", help="Use no pretrained network, and download nothing.")
    ] = False,
    partial: Annotated[
        bool, Option("--partial", help="Only some of the objects in the images have a box.")
    ] = False,
    turn: Annotated[
        float | None,
        Option(metavar="DEGREES", help="Find objects turned so far each way; 180 is any angle."),
    ] = None,
    range: Range = None,
    jobs: Jobs = None,
) -> None:
    """Train a detector on labelled images, with settings chosen from the labels."""
    with starting_up():
        run = slidebox.train
    learned = run(labels, output, label or (), split, spec, jobs, range, classical, partial, turn)
    for part, file in zip_longest(learned.parts, learned.spec_files):
        print(printable(", ".join(part.detector.labels)))
        for name, text in {**_choices(part), **_figures(part), "Spec": str(file or spec)}.items():
            print(f"  {name:<11}{printable(text)}")
    print(f"Model: {printable(str(output))}\nReport: {printable(str(learned.report))}")
    if isinstance(learned.detector, slidebox.Ensemble) and learned.detector.margins:
        print("Its scores are margins over these thresholds, so its own threshold is 0.")


def _choices(part: TrainedScan) -> dict[str, str]:
    spec, detector = part.spec, part.detector
    method = f"{spec.descriptor.name} and {spec.classifier.name}"
    method += "".join(f", then {stage.name}" for stage in spec.stages)
    return {
        "Method": f"{part.recipe.name}: {method}" if part.recipe else method,
        "Window": "{}x{}, around an object of {:g}x{:g}".format(
            *spec.window.size, *spec.window.object
        ),
        **(part.recipe.describe(detector) if part.recipe else {}),
        "Threshold": f"{detector.threshold:.2f}" + (", a probability" if detector.platt else ""),
    }


def _figures(part: TrainedScan) -> dict[str, str]:
    if not part.validation:
        return {"Held back": "nothing, so it is not measured"}
    metrics, headline = part.validation.metrics, part.validation.protocol.headline
    images, objects = (counted(int(metrics[f"{noun}s"]), noun) for noun in ("image", "object"))
    precision, recall = (
        metrics.get(f"pooled_{key}", metrics[key]) for key in ("precision", "recall")
    )
    return {
        "Held back": f"{images} with {objects}" + ("; then trained on all" if part.recipe else ""),
        "On those": f"{'AP' if headline == 'ap' else headline} {metrics[headline]:.3f}; at the "
        f"threshold, precision {precision:.2f} and recall {recall:.2f}",
    }
