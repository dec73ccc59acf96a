"""The JSON in a model file that says what its arrays are for."""

import json
from collections.abc import Mapping
from typing import Any

from attrs import frozen

from slidebox.core.platt import PlattScaling
from slidebox.images.range import PixelRange
from slidebox.support.errors import SlideboxError
from slidebox.tables import unstructure

FORMAT_VERSION = 2
MANIFEST = "slidebox.json"
LIFTED = "model"


@frozen(kw_only=True)
class Manifest:
    format: int = FORMAT_VERSION
    label: str
    threshold: float
    spec: dict[str, Any]
    packages: dict[str, str]
    """The version of each package that a part came from."""
    cut: float | None = None
    platt: PlattScaling | None = None
    pixel_range: PixelRange | None = None


@frozen(kw_only=True)
class EnsembleManifest:
    """Each member's files are in a folder of their own, named by its number."""

    format: int = FORMAT_VERSION
    threshold: float
    members: int
    margins: bool = True
    pixel_range: PixelRange | None = None


@frozen(kw_only=True)
class LiftedManifest:
    """The 2D model's files are in the folder `LIFTED`."""

    format: int = FORMAT_VERSION
    threshold: float
    lifter: dict[str, Any]
    site: dict[str, Any]
    pixel_range: PixelRange | None = None


def manifest_bytes(manifest: Manifest | EnsembleManifest | LiftedManifest) -> bytes:
    return json.dumps(unstructure(manifest), indent=1).encode()


def manifest_table(members: Mapping[str, bytes]) -> dict[str, Any]:
    try:
        table: dict[str, Any] = json.loads(members[MANIFEST])
        newer = table["format"] > FORMAT_VERSION
    except KeyError, TypeError, ValueError, RecursionError:
        raise SlideboxError(f"it has no valid {MANIFEST}") from None
    if newer:
        raise SlideboxError(
            f"it is of format {table['format']}, and this slidebox reads up to format "
            f"{FORMAT_VERSION}. Upgrade slidebox"
        )
    return table
