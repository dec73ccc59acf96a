"""The specs that `slidebox train` leaves beside its model."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from slidebox.specs.files import spec_text
from slidebox.specs.spec import Spec
from slidebox.support.outputs import digest, refuse_to_replace

STAMP = "# Written by `slidebox train`, which replaces this file unless it was edited: {}\n"


def spec_paths(model: Path, parts: Sequence[str]) -> list[Path]:
    """model.toml for one scan, else model.PART.toml."""
    if len(parts) == 1:
        return [model.with_name(f"{model.stem}.toml")]
    names: list[str] = []
    for part in parts:
        name = re.sub(r"[^\w-]+", "_", part)[:50]
        while name.casefold() in map(str.casefold, names):
            name += "_"
        names.append(name)
    return [model.with_name(f"{model.stem}.{name}.toml") for name in names]


def stamped(spec: Spec) -> bytes:
    """The checksum in the first line tells our files from the user's, with no ledger."""
    return _with_stamp(spec_text(spec).encode(errors="replace"))


def claim_spec(path: Path) -> None:
    if not os.path.lexists(path):
        return
    content = path.read_bytes() if path.is_file() else b""
    if content != _with_stamp(content.partition(b"\n")[2]):
        raise refuse_to_replace(path)


def _with_stamp(body: bytes) -> bytes:
    return STAMP.format(digest(body)[:16]).encode() + body
