"""From a model file to a detector.

Loading runs no code from the file. Names are looked up in the registry, never imported.
"""

import io
import os
from collections.abc import Mapping
from importlib import resources
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from attrs import evolve, fields_dict

from slidebox.core.classifier import Scorer
from slidebox.core.detector import Detector
from slidebox.core.ensemble import Ensemble
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import AffineMap, Projection
from slidebox.core.second_look import Rescoring, SecondLook
from slidebox.models.archive import CHECKSUM, arrays_in, checksum, unpack
from slidebox.models.manifest import EnsembleManifest, Manifest, manifest_table
from slidebox.specs.structure import structure
from slidebox.support.errors import SlideboxError, suggest


def load(model: str | os.PathLike[str]) -> Detector:
    """Read a model file, or a bundled model such as "person" if no file has that name."""
    path = Path(model)
    if not path.is_file() and not path.suffix and path.name == model:
        path = _bundled(path.name)
    try:
        return _model(unpack(path))
    except SlideboxError as error:
        raise SlideboxError(f"Cannot load the model {model}: {error}".rstrip(".") + ".") from None


def as_detector(model: Detector | str | os.PathLike[str]) -> Detector:
    return model if isinstance(model, Detector) else load(model)


def model_from_bytes(content: bytes) -> Detector:
    """The inverse of `model_bytes`, for a model that is kept inside another."""
    return _model(unpack(io.BytesIO(content)))


def _bundled(name: str) -> Path:
    """Each entry point names a package that holds NAME.slidebox."""
    packages = {point.name: point.module for point in entry_points(group="slidebox.models")}
    if name not in packages:
        raise SlideboxError(
            f"There is no model file or bundled model '{name}'. {suggest(name, packages)}"
        )
    return Path(str(resources.files(packages[name]) / f"{name}.slidebox"))


def _model(members: dict[str, bytes]) -> Detector:
    table = manifest_table(members)
    if members.pop(CHECKSUM, None) != checksum(members):
        raise SlideboxError("it was edited or damaged after it was saved")
    if "members" not in table:
        return _detector(members)
    manifest, folders = structure(table, EnsembleManifest), dict[str, dict[str, bytes]]()
    for name, content in members.items():
        folder, _, rest = name.partition("/")
        folders.setdefault(folder, {})[rest] = content
    detectors = [_detector(folders.get(str(index), {})) for index in range(manifest.members)]
    return Ensemble.of(detectors, manifest.threshold)


def _detector(members: dict[str, bytes]) -> Detector:
    manifest = structure(manifest_table(members), Manifest)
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


def _pipeline(
    table: Mapping[str, Any], manifest: Manifest, members: Mapping[str, bytes], folder: str
) -> Pipeline:
    try:
        pipeline = structure(table, Pipeline)
    except SlideboxError as error:
        packages = ", ".join(f"{name} {version}" for name, version in manifest.packages.items())
        raise SlideboxError(f"{error} It was made with {packages}") from None
    return evolve(
        pipeline, scanner=pipeline.scanner.restored(arrays_in(members, f"{folder}scanner"))
    )


def _fitted(
    pipeline: Pipeline, members: Mapping[str, bytes], folder: str
) -> tuple[Projection | None, Scorer]:
    width, projection = pipeline.feature_count, None
    if pipeline.reducer:
        projection = pipeline.reducer.restore(arrays_in(members, f"{folder}reducer"), width)
        width = projection.width
    return projection, pipeline.classifier.restore(arrays_in(members, f"{folder}classifier"), width)


def _second_look(
    manifest: Manifest, members: Mapping[str, bytes], dimensions: int
) -> SecondLook | None:
    if manifest.second_look is None:
        return None
    pipeline = _pipeline(manifest.second_look, manifest, members, "second/")
    arrays = arrays_in(members, "second/refinement")
    refinement = AffineMap.restore(arrays, pipeline.feature_count) if arrays else None
    if pipeline.scanner.dimensions != dimensions or (
        refinement and refinement.width != dimensions + 1
    ):
        raise SlideboxError("its second look does not fit its boxes")
    fusion = manifest.fusion
    rescoring = Rescoring(*_fitted(pipeline, members, "second/"), fusion) if fusion else None
    return SecondLook(pipeline, refinement, rescoring)
