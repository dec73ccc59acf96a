"""Commands about components."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

import slidebox
from slidebox.support.progress import log

if TYPE_CHECKING:
    from slidebox.commands.plugins import ComponentInfo

app = Typer()


@app.command()
def plugins(
    name: Annotated[str | None, Argument(help="A component, or a kind, to show in full.")] = None,
    schema: Annotated[
        bool, Option("--schema", help="Print a JSON Schema of specs instead, for an editor.")
    ] = False,
) -> None:
    """List the installed components."""
    if schema and name is not None:
        raise slidebox.SlideboxError("--schema covers every component; leave out the name.")
    if schema:
        print(json.dumps(slidebox.spec_schema(), indent=2))
    else:
        print_plugins(slidebox.plugins(name), in_full=name is not None)


@app.command()
def new_plugin(
    folder: Annotated[Path, Argument(metavar="DIR", help="Where the package goes.")],
    kind: Annotated[
        str, Option(help="descriptor, reducer, classifier, scanner, suppressor, stage or format.")
    ],
    name: Annotated[
        str | None, Option(help="The component's name in specs; the folder's if left out.")
    ] = None,
) -> None:
    """Start a package with one working component and its tests."""
    for path in slidebox.new_plugin(folder, kind, name):
        print(path)
    log.info("The README.md says how to install, test and run it.")


def print_plugins(components: Sequence[ComponentInfo], in_full: bool) -> None:
    from rich.console import Console
    from rich.table import Table

    console = Console(markup=False, highlight=False)
    if not in_full:
        table = Table("Kind", "Name", "Package", "Summary", box=None, pad_edge=False)
        for info in components:
            table.add_row(info.kind, info.name, info.package, info.help.partition("\n")[0])
        console.print(table)
        return
    for info in components:
        console.print(
            f"{info.name}: a {info.kind} from {info.package} {info.version}", style="bold"
        )
        console.print(f"\n{info.help}\n")
        table = Table("Key", "Default", "Accepts", "Meaning", box=None, pad_edge=False)
        for key in info.parameters:
            table.add_row(key.name, key.default, key.accepts, key.help)
        console.print(table if info.parameters else "It has no parameters.", end="\n\n")
