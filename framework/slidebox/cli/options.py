"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from slidebox.support.errors import SlideboxError

Model = Annotated[str, Argument(help="A model file, or a bundled model: person, face.")]
Jobs = Annotated[int | None, Option(min=1, help="Threads to use; all cores by default.")]
Output = Annotated[Path, Option("--output", "-o", help="The file to write.")]
Labels = Annotated[Path, Argument(help="A label file or folder.")]
Split = Annotated[str | None, Option(help="One of the data set's own splits.")]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster: tcp://HOST:8786.")
]
Range = Annotated[
    tuple[float, float] | None,
    Option(metavar="LOW HIGH", help="The pixel values to read as black and as white."),
]
Corners = Annotated[
    tuple[float, float, float, float, float, float] | None,
    Option(
        "--region",
        metavar="X1 Y1 Z1 X2 Y2 Z2",
        help="The low and the high corner; where two cameras see by default.",
    ),
]
Offsets = Annotated[
    str | None,
    Option(metavar="S,S,...", help="For each camera's video, the time of an event that all show."),
]


def seconds_in(offsets: str | None) -> list[float] | None:
    try:
        return None if offsets is None else list(map(float, offsets.replace(",", " ").split()))
    except ValueError:
        raise SlideboxError(f"--offsets takes seconds, as in 0,1.5,0, not '{offsets}'.") from None
