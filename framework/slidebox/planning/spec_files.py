"""The specs that `slidebox train` leaves beside its model."""

import re
from collections.abc import Sequence
from pathlib import Path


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
