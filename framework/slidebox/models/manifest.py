"""The JSON in a model file that says what its arrays are for."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from slidebox.core.calibration import Calibration
from slidebox.core.second_look import Fusion
from slidebox.specs.structure import unstructure
from slidebox.support.errors import SlideboxError

FORMAT_VERSION = 1
MANIFEST = "slidebox.json"


@frozen
class Manifest:
    format: int
    label: str
    threshold: float
    spec: dict[str, Any]
    packages: dict[str, str]
    """The version of each package that a part came from."""
    calibration: Calibration | None = None
    second_look: dict[str, Any] | None = None
    """The pipeline whose features it reads."""
    fusion: Fusion | None = None


@frozen
class EnsembleManifest:
    """Each member's files are in a folder of their own, named by its number."""

    format: int
    threshold: float
    members: int


def manifest_bytes(manifest: Manifest | EnsembleManifest) -> bytes:
    return json.dumps(unstructure(manifest), indent=1).encode()


def manifest_table(members: Mapping[str, bytes]) -> dict[str, Any]:
    try:
        table: dict[str, Any] = json.loads(members[MANIFEST])
        newer = table["format"] > FORMAT_VERSION
    except (KeyError, TypeError, ValueError, RecursionError):
        raise SlideboxError(f"it has no valid {MANIFEST}") from None
    if newer:
        raise SlideboxError(
            f"it is of format {table['format']}, and this slidebox reads up to format "
            f"{FORMAT_VERSION}. Upgrade slidebox"
        )
    return table
