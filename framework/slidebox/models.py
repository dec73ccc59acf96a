"""The model file: a zip of JSON and `.npy` arrays. docs/models.md gives the format.

Loading runs no code from the file. Names are looked up in the registry, never imported.
"""

import hashlib
import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Mapping
from importlib import resources
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np
from attrs import evolve, fields_dict, frozen

from slidebox.core.calibration import Calibration
from slidebox.core.classifier import Scorer
from slidebox.core.detector import Detector
from slidebox.core.ensemble import Ensemble
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import AffineMap, Projection
from slidebox.core.second_look import Fusion, Rescoring, SecondLook
from slidebox.registry import installed
from slidebox.specs.structure import structure, unstructure
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.limits import MAX_MODEL_BYTES
from slidebox.support.outputs import refuse_to_replace, write_whole

FORMAT_VERSION = 1
MANIFEST, CHECKSUM = "slidebox.json", "sha256"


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


def save(detector: Detector, path: str | os.PathLike[str]) -> None:
    claim_model(path := Path(path))
    write_whole({path: model_bytes(detector)})


def claim_model(path: Path) -> None:
    """Refuse if saving there would replace anything but a model."""
    if path.exists() and not _is_model(path):
        raise refuse_to_replace(path)


def model_bytes(detector: Detector) -> bytes:
    """The same detector always gives the same bytes."""
    members = _ensemble_files(detector) if isinstance(detector, Ensemble) else _files(detector)
    members[CHECKSUM] = _checksum(members)
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in members.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def _ensemble_files(ensemble: Ensemble) -> dict[str, bytes]:
    manifest = EnsembleManifest(FORMAT_VERSION, float(ensemble.threshold), len(ensemble.members))
    files = {MANIFEST: json.dumps(unstructure(manifest), indent=1).encode()}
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
    members = {MANIFEST: json.dumps(unstructure(manifest), indent=1).encode()}
    for folder, fitted in _fitted_parts(detector).items():
        for name, array in (fitted.arrays() if fitted else {}).items():
            np.save(content := io.BytesIO(), array, allow_pickle=False)
            members[f"{folder}/{name}.npy"] = content.getvalue()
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


def load(model: str | os.PathLike[str]) -> Detector:
    """Read a model file, or a bundled model such as "person" if no file has that name."""
    path = Path(model)
    if not path.is_file() and not path.suffix and path.name == model:
        path = _bundled(path.name)
    try:
        return _model(_members(path))
    except SlideboxError as error:
        raise SlideboxError(f"Cannot load the model {model}: {error}".rstrip(".") + ".") from None


def _bundled(name: str) -> Path:
    """Each entry point names a package that holds NAME.slidebox."""
    packages = {point.name: point.module for point in entry_points(group="slidebox.models")}
    if name not in packages:
        raise SlideboxError(
            f"There is no model file or bundled model '{name}'. {suggest(name, packages)}"
        )
    return Path(str(resources.files(packages[name]) / f"{name}.slidebox"))


def model_from_bytes(content: bytes) -> Detector:
    """The inverse of `model_bytes`, for a model that is kept inside another."""
    return _model(_members(io.BytesIO(content)))


def _is_model(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _checksum(members: Mapping[str, bytes]) -> bytes:
    digests = [(name, hashlib.sha256(members[name]).hexdigest()) for name in sorted(members)]
    return hashlib.sha256(json.dumps(digests).encode()).hexdigest().encode()


def _members(path: Path | io.BytesIO) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            listing = archive.infolist()
            MAX_MODEL_BYTES.enforce(sum(member.file_size for member in listing), "it")
            # Other methods unpack without regard to the size that they declare.
            if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in listing):
                raise zipfile.BadZipFile
            return {item.filename: archive.open(item).read(item.file_size) for item in listing}
    except OSError as error:
        raise SlideboxError(error.strerror or str(error)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError):
        raise SlideboxError("it is cut short, damaged or not a model file") from None


def _manifest(members: Mapping[str, bytes]) -> dict[str, Any]:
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


def _model(members: dict[str, bytes]) -> Detector:
    table = _manifest(members)
    if members.pop(CHECKSUM, None) != _checksum(members):
        raise SlideboxError("it was edited or damaged after it was saved")
    if "members" not in table:
        return _detector(members)
    manifest, folders = structure(table, EnsembleManifest), dict[str, dict[str, bytes]]()
    for name, content in members.items():
        folder, _, rest = name.partition("/")
        folders.setdefault(folder, {})[rest] = content
    detectors = [_detector(folders.get(str(index), {})) for index in range(manifest.members)]
    return Ensemble.of(detectors, manifest.threshold)


def _arrays(members: Mapping[str, bytes], folder: str) -> dict[str, Array]:
    return {
        name.removeprefix(f"{folder}/").removesuffix(".npy"): _array(name, content)
        for name, content in members.items()
        if name.startswith(f"{folder}/")
    }


def _array(name: str, content: bytes) -> Array:
    try:
        # The header is checked first, since NumPy allocates whatever it declares.
        np.lib.format.read_magic(file := io.BytesIO(content))
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize == len(content) - file.tell():
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception:  # NumPy's parser raises many kinds
        pass
    raise SlideboxError(f"{name} is not a plain array")


def _pipeline(
    table: Mapping[str, Any], manifest: Manifest, members: Mapping[str, bytes], folder: str
) -> Pipeline:
    try:
        pipeline = structure(table, Pipeline)
    except SlideboxError as error:
        packages = ", ".join(f"{name} {version}" for name, version in manifest.packages.items())
        raise SlideboxError(f"{error} It was made with {packages}") from None
    return evolve(pipeline, scanner=pipeline.scanner.restored(_arrays(members, f"{folder}scanner")))


def _fitted(
    pipeline: Pipeline, members: Mapping[str, bytes], folder: str
) -> tuple[Projection | None, Scorer]:
    width, projection = pipeline.feature_count, None
    if pipeline.reducer:
        projection = pipeline.reducer.restore(_arrays(members, f"{folder}reducer"), width)
        width = projection.width
    return projection, pipeline.classifier.restore(_arrays(members, f"{folder}classifier"), width)


def _second_look(
    manifest: Manifest, members: Mapping[str, bytes], dimensions: int
) -> SecondLook | None:
    if manifest.second_look is None:
        return None
    pipeline = _pipeline(manifest.second_look, manifest, members, "second/")
    arrays = _arrays(members, "second/refinement")
    refinement = AffineMap.restore(arrays, pipeline.feature_count) if arrays else None
    if pipeline.scanner.dimensions != dimensions or (
        refinement and refinement.width != dimensions + 1
    ):
        raise SlideboxError("its second look does not fit its boxes")
    fusion = manifest.fusion
    rescoring = Rescoring(*_fitted(pipeline, members, "second/"), fusion) if fusion else None
    return SecondLook(pipeline, refinement, rescoring)


def _detector(members: dict[str, bytes]) -> Detector:
    manifest = structure(_manifest(members), Manifest)
    # Detection must not need the plugins that only read the data or measured the result.
    keys = fields_dict(Pipeline)
    table = {key: value for key, value in manifest.spec.items() if key in keys}
    pipeline = _pipeline(table, manifest, members, "")
    projection, scorer = _fitted(pipeline, members, "")
    return Detector(
        pipeline=pipeline,
        projection=projection,
        scorer=scorer,
        label=manifest.label,
        threshold=manifest.threshold,
        calibration=manifest.calibration,
        second_look=_second_look(manifest, members, pipeline.scanner.dimensions),
        experiment={key: value for key, value in manifest.spec.items() if key not in keys},
    )
