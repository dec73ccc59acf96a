"""Arguments and options that several commands take."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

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
