"""Commands about components."""

from collections.abc import Sequence
from typing import Annotated

from typer import Argument, Typer

import slidebox

app = Typer()


@app.command()
def plugins(
    name: Annotated[str | None, Argument(help="A component, or a kind, to show in full.")] = None,
) -> None:
    """List the installed components."""
    print_plugins(slidebox.plugins(name), in_full=name is not None)


def print_plugins(components: Sequence["slidebox.ComponentInfo"], in_full: bool) -> None:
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
