"""From a detector to a model file."""

import os
from pathlib import Path
from typing import Any

from slidebox.core.detector import Detector
from slidebox.core.ensemble import Ensemble
from slidebox.models.archive import array_bytes, has_member, pack
from slidebox.models.manifest import (
    FORMAT_VERSION,
    MANIFEST,
    EnsembleManifest,
    Manifest,
    manifest_bytes,
)
from slidebox.registry import installed
from slidebox.specs.structure import unstructure
from slidebox.support.outputs import refuse_to_replace, write_whole


def save(detector: Detector, path: str | os.PathLike[str]) -> None:
    claim_model(path := Path(path))
    write_whole({path: model_bytes(detector)})


def claim_model(path: Path) -> None:
    """Refuse if saving there would replace anything but a model."""
    if path.exists() and not has_member(path, MANIFEST):
        raise refuse_to_replace(path)


def model_bytes(detector: Detector) -> bytes:
    """The same detector always gives the same bytes."""
    return pack(_ensemble_files(detector) if isinstance(detector, Ensemble) else _files(detector))


def _ensemble_files(ensemble: Ensemble) -> dict[str, bytes]:
    manifest = EnsembleManifest(FORMAT_VERSION, float(ensemble.threshold), len(ensemble.members))
    files = {MANIFEST: manifest_bytes(manifest)}
    for index, member in enumerate(ensemble.members):
        files |= {f"{index}/{name}": content for name, content in _files(member).items()}
    return files


def _files(detector: Detector) -> dict[str, bytes]:
    look = detector.second_look
    pipelines = [detector.pipeline, *([look.pipeline] if look else [])]
    parts = [part for pipeline in pipelines for part in pipeline.parts().values()]
    entries = [installed().entry(part.kind, part.name) for part in parts]
    manifest = Manifest(
        FORMAT_VERSION,
        detector.label,
        float(detector.threshold),
        unstructure(detector.pipeline) | dict(detector.experiment),
        {entry.package: entry.version for entry in entries},
        detector.calibration,
        unstructure(look.pipeline) if look else None,
        detector.fusion,
    )
    members = {MANIFEST: manifest_bytes(manifest)}
    for folder, fitted in _fitted_parts(detector).items():
        for name, array in (fitted.arrays() if fitted else {}).items():
            members[f"{folder}/{name}.npy"] = array_bytes(array)
    return members


def _fitted_parts(detector: Detector) -> dict[str, Any]:
    """By the folder that keeps each one's arrays."""
    parts: dict[str, Any] = {
        "reducer": detector.projection,
        "classifier": detector.scorer,
        "scanner": detector.pipeline.scanner,
    }
    if look := detector.second_look:
        parts |= {"second/scanner": look.pipeline.scanner, "second/refinement": look.refinement}
    if look and look.rescoring:
        parts["second/reducer"] = look.rescoring.projection
        parts["second/classifier"] = look.rescoring.scorer
    return parts
