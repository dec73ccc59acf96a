"""Specs and models of format 1, in today's form. No other code knows the old one.

Format 1 had no stages. `refine` and `[rescoring]` made one "second look" after the scan.
"""

import re
from typing import Any

import numpy as np
from attrs import Factory, frozen

from slidebox.core.component import parameter_fields
from slidebox.support.arrays import Array, from_folder, in_folder
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure

FEATURES = "window", "descriptor", "scanner"
OLD_KEYS = "refine", "rescoring"


def upgraded_spec(tables: dict[str, Any]) -> dict[str, Any]:
    """A spec's tables, with `refine` and `rescoring` as stages."""
    if not tables.keys() & OLD_KEYS:
        return tables
    if tables.get("stages"):
        raise SlideboxError(
            "stages: a spec that has them takes neither refine nor rescoring. Set a stage's key "
            "by its place, as in stages[1].weight."
        )
    new = {key: value for key, value in tables.items() if key not in OLD_KEYS}
    old = structure({key: tables[key] for key in OLD_KEYS if key in tables}, _SecondLook)
    rescoring, stages = dict(old.rescoring or {}), []
    if old.refine:
        features = {key: rescoring[key] for key in FEATURES if key in rescoring}
        stages.append({"name": "box-regression", **features})
    if "suppressor" in rescoring:
        new["final_suppressor"] = rescoring.pop("suppressor")
    if old.rescoring is not None:
        stages.append({"name": "rescoring", **rescoring})
    return new | {"stages": stages}


def with_old_keys(message: str, tables: dict[str, Any]) -> str:
    """An error about the upgraded spec, with the key as `tables` has it."""
    if "rescoring" not in tables or tables.get("stages"):
        return message
    message = re.sub(r"^final_suppressor", "rescoring.suppressor", message)
    return re.sub(r"^stages(\[\d])?(?=[.:])", "rescoring", message)


def upgraded_model(
    manifest: dict[str, Any], arrays: dict[str, Array]
) -> tuple[dict[str, Any], dict[str, Array]]:
    """One detector's manifest and arrays, in the current format."""
    if manifest["format"] != 1:
        return manifest, arrays
    new = {key: value for key, value in manifest.items() if key not in parameter_fields(_Model)}
    old = structure({key: manifest[key] for key in manifest.keys() - new.keys()}, _Model)
    spec = old.spec | {"refine": "second/refinement/matrix" in arrays, "rescoring": None}
    second = from_folder(arrays, "second")
    if old.fusion:
        settings = structure(old.spec.get("rescoring", {}), dict[str, Any])
        spec["rescoring"], new["cut"] = settings | old.second_look, old.fusion.cut
        second["weights"] = np.array([old.fusion.first, old.fusion.second, old.fusion.bias])
    spec = upgraded_spec(spec)
    for index in range(len(spec["stages"])):  # each takes what it needs
        arrays = arrays | in_folder(second | from_folder(second, "refinement"), f"stages/{index}")
    return new | {"format": 2, "spec": spec, "platt": old.calibration}, arrays


@frozen
class _SecondLook:
    refine: bool = False
    rescoring: dict[str, Any] | None = None


@frozen
class _Fusion:
    cut: float
    first: float
    second: float
    bias: float


@frozen
class _Model:
    """The keys of a manifest that changed."""

    spec: dict[str, Any]
    calibration: dict[str, Any] | None = None
    second_look: dict[str, Any] = Factory(dict)
    fusion: _Fusion | None = None
