"""The command that trains with no spec."""

from __future__ import annotations

from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

import slidebox
from slidebox.cli.options import Jobs, Labels, Output, Range, Split
from slidebox.support.escaping import printable
from slidebox.support.words import counted

if TYPE_CHECKING:
    from slidebox.planning.fitting import Fitted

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
    range: Range = None,
    jobs: Jobs = None,
) -> None:
    """Train a detector on labelled images, with settings chosen from the labels."""
    learned = slidebox.train(labels, output, label or (), split, spec, jobs, range)
    for part, file in zip_longest(learned.parts, learned.spec_files):
        print(printable(part.detector.label))
        for name, text in {**_choices(part), **_figures(part), "Spec": str(file or spec)}.items():
            print(f"  {name:<11}{printable(text)}")
    print(f"Model: {printable(str(output))}")
    if len(learned.parts) > 1:
        print("Its scores are margins over these thresholds, so its own threshold is 0.")


def _choices(part: Fitted) -> dict[str, str]:
    spec, training = part.spec, part.spec.training
    scanner = slidebox.components.unstructure(spec.scanner)
    least, most = scanner.get("min_size"), scanner.get("max_size")
    copies = f"{training.jitter} varied copies of each box" if training.jitter else "no copies"
    return {
        "Window": "{}x{}, around an object of {:g}x{:g}".format(
            *spec.window.size, *spec.window.object
        ),
        "Sizes": f"{least:.0f} to {most:.0f} px tall"
        if least and most
        else "as the window, and up",
        "Method": f"{spec.descriptor.name} and {spec.classifier.name}"
        + "".join(f", then {stage.name}" for stage in spec.stages),
        "Positives": f"{copies}, {'also' if training.mirror else 'not'} mirrored",
        "Negatives": f"up to {training.max_negatives}, with {training.rounds} rounds of mining",
        "Threshold": f"{part.detector.threshold:.2f}",
    }


def _figures(part: Fitted) -> dict[str, str]:
    if not (metrics := part.metrics):
        return {"Held back": "nothing, so it is not measured; label more images"}
    headline = part.spec.evaluation.protocols[0].headline
    images, objects = (counted(int(metrics[f"{noun}s"]), noun) for noun in ("image", "object"))
    turns = f", in {part.folds} turns" if part.folds > 1 else ""
    turns += "; then trained on all" if part.folds else ""
    return {
        "Held back": f"{images} with {objects}{turns}",
        "On those": f"{'AP' if headline == 'ap' else headline} {metrics[headline]:.3f}; at the "
        f"threshold, precision {metrics['precision']:.2f} and recall {metrics['recall']:.2f}",
    }
