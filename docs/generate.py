"""Rewrite the generated blocks of the pages here: `python docs/generate.py`.

A block runs from `<!-- generated: WHAT -->` to `<!-- end -->`. WHAT is a key of `BLOCKS`, or the
path of a file to quote.
"""

import inspect
import itertools
import re
import typing
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import attrs

import slidebox
from slidebox.commands.plugins import parameters_of
from slidebox.specs.sweep_table import SweepTable
from slidebox.support.hints import field_types
from slidebox.testing import LAWS

DOCS = Path(__file__).parent
BLOCK = re.compile(r"(<!-- generated: (\S+) -->\n).*?(<!-- end -->)", re.DOTALL)
KINDS = [
    "descriptor",
    "reducer",
    "classifier",
    "scanner",
    "suppressor",
    "stage",
    "format",
    "protocol",
]


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [heads, ["---"] * len(heads), *rows]
    return "\n".join(f"| {' | '.join(c.replace('|', '&#124;') for c in row)} |" for row in lines)


def keys(parameters: Iterable[typing.Any]) -> str:
    rows = [(f"`{key.name}`", key.default, key.accepts, key.help) for key in parameters]
    return table(["Key", "Default", "Accepts", "Meaning"], rows) if rows else "No parameters."


def components() -> Iterator[str]:
    ours = [info for info in slidebox.plugins() if info.package == "slidebox"]
    ours.sort(key=lambda info: KINDS.index(info.kind) if info.kind in KINDS else len(KINDS))
    for kind, infos in itertools.groupby(ours, lambda info: info.kind):
        yield f"## {kind.capitalize()}s"
        for info in infos:
            yield from (f"### `{info.name}`", info.help, keys(info.parameters))


def spec_keys() -> Iterator[str]:
    yield from ("## Top level", keys(parameters_of(slidebox.Spec)))
    paths: dict[type, list[str]] = {}
    for path, kind in [*inner_tables(slidebox.Spec), ("sweep", SweepTable)]:
        paths.setdefault(kind, []).append(f"`{path}`")
    for kind, names in paths.items():
        yield f"## {', '.join(names)}"
        yield from (inspect.cleandoc(kind.__doc__ or ""), keys(parameters_of(kind)))


def inner_tables(outer: type, prefix: str = "") -> Iterator[tuple[str, type]]:
    for key, hint in field_types(outer).items():
        for kind in typing.get_args(hint) or [hint]:
            is_table = isinstance(kind, type) and attrs.has(kind)
            if is_table and not issubclass(kind, slidebox.Component):
                yield prefix + key, kind
                yield from inner_tables(kind, f"{prefix}{key}.")


def laws() -> Iterator[str]:
    kinds: dict[object, list[str]] = {}
    for kind, group in LAWS.items():
        for law in group:
            kinds.setdefault(law, []).append(kind)
    rows = [
        (", ".join(names), f"`{law.name}`", law.statement + ("" if law.varied else " (\\*)"))
        for law, names in kinds.items()
    ]
    yield table(["Kind", "Law", "What must hold"], rows)


BLOCKS = {"components": components, "spec-keys": spec_keys, "laws": laws}


def block(what: str) -> str:
    if what in BLOCKS:
        return "\n\n".join(BLOCKS[what]())
    file = DOCS / what
    language = {".py": "python", ".toml": "toml"}[file.suffix]
    return f"```{language}\n{file.read_text('utf-8')}```"


def regenerated(text: str) -> str:
    return BLOCK.sub(lambda match: f"{match[1]}{block(match[2])}\n{match[3]}", text)


if __name__ == "__main__":
    for page in sorted(DOCS.glob("*.md")):
        before = page.read_text("utf-8")
        if (after := regenerated(before)) != before:
            page.write_text(after, "utf-8")
            print(page)
