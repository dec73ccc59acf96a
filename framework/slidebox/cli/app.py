"""The program. Commands reach `slidebox.NAME` only when they run, which keeps `--help` quick."""

import atexit
import gc
import io
import logging
import sys
from typing import Annotated

import typer

from slidebox.cli import convert, detect, experiments, labels, plugins, train
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log

app = typer.Typer(
    help="Sliding-window object detection from interchangeable parts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for commands in (detect, train, labels, experiments, plugins, convert):
    app.add_typer(commands.app)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("slidebox", version("slidebox"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


class _ToStandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since a progress bar swaps the stream to keep its place.
        print(self.format(record), file=sys.stderr)


def _leave_quickly() -> None:
    """Taking every object apart would be a tenth of a short command."""
    if "torch" not in sys.modules:  # its compiler lists whatever is left over as a leak
        gc.freeze()


def main() -> None:
    atexit.register(_leave_quickly)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may lack the letters of a file name
        sys.stdout.reconfigure(errors="backslashreplace")
    log.handlers, log.level = [_ToStandardError()], logging.INFO
    try:
        app(prog_name="slidebox")
    except (SlideboxError, OSError) as error:
        log.error("Error: %s", error)
        sys.exit(1)
