"""From a model file to a detector.

Loading runs no code from the file. Names are looked up in the registry, never imported.
"""

import io
import os
from importlib import resources
from pathlib import Path

import attrs
from attrs import evolve

from slidebox.core.classifier import Classifier
from slidebox.core.component import ParameterError, parameter_fields
from slidebox.core.descriptor import Descriptor
from slidebox.core.learner import restore_learners
from slidebox.core.pipeline import Pipeline
from slidebox.core.reducer import Reducer, restore_scorer
from slidebox.core.scanner import Scanner
from slidebox.core.suppressor import Suppressor
from slidebox.core.window import Window
from slidebox.detectors.detector import Detector
from slidebox.detectors.ensemble import Ensemble
from slidebox.detectors.lifted import StoredLifter
from slidebox.detectors.stage import Stage
from slidebox.detectors.staged import StagedDetector
from slidebox.models.archive import CHECKSUM, arrays_in, checksum, unpack
from slidebox.models.manifest import (
    LIFTED,
    EnsembleManifest,
    LiftedManifest,
    Manifest,
    manifest_table,
)
from slidebox.models.migration import upgraded_model
from slidebox.registry import all_entry_points
from slidebox.support.arrays import from_folder
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.garbage import no_collection
from slidebox.tables import structure


def load(model: str | os.PathLike[str]) -> Detector:
    """Read a model. No code in the file is run.

    Parameters
    ----------
    model
        A model file, or the name of a bundled model such as "person" if no file has that name.

    Returns
    -------
    Detector
        Threads can share it.

    Examples
    --------
    >>> slidebox.load("face").labels
    ('face',)
    """
    path = Path(model)
    if not path.is_file() and not path.suffix and path.name == model:
        path = _bundled(path.name)
    try:
        with no_collection():  # it imports the components
            return _model(unpack(path))
    except SlideboxError as error:
        raise SlideboxError(f"Cannot load the model {model}: {error}".rstrip(".") + ".") from None


def as_detector(model: Detector | str | os.PathLike[str]) -> Detector:
    """The detector itself, or the one in a file."""
    return model if isinstance(model, Detector) else load(model)


def model_from_bytes(content: bytes) -> Detector:
    """The inverse of `Detector.to_bytes`, for a model that is kept inside another."""
    return _model(unpack(io.BytesIO(content)))


def bundled_models() -> dict[str, str]:
    """For each name, the package that holds NAME.slidebox."""
    points = all_entry_points().select(group="slidebox.models")
    return {point.name: point.module for point in points}


def _bundled(name: str) -> Path:
    packages = bundled_models()
    if name not in packages:
        raise SlideboxError(
            f"There is no model file or bundled model '{name}'. {suggest(name, packages)}"
        )
    return Path(str(resources.files(packages[name]) / f"{name}.slidebox"))


def _model(files: dict[str, bytes]) -> Detector:
    table = manifest_table(files)
    if files.pop(CHECKSUM, None) != checksum(files):
        raise SlideboxError("it was edited or damaged after it was saved")
    if "lifter" not in table:
        return _scans(files)
    manifest = structure(table, LiftedManifest)
    lifter = structure(manifest.lifter, StoredLifter)
    lifted = lifter.restore(_scans(from_folder(files, LIFTED)), manifest.site)
    return evolve(lifted, threshold=manifest.threshold, pixel_range=manifest.pixel_range)


def _scans(files: dict[str, bytes]) -> Detector:
    table = manifest_table(files)
    if "members" not in table:
        return _detector(files)
    manifest = structure(table, EnsembleManifest)
    members = [_detector(from_folder(files, str(index))) for index in range(manifest.members)]
    return evolve(
        Ensemble.of(members, manifest.threshold, manifest.margins), pixel_range=manifest.pixel_range
    )


def _detector(files: dict[str, bytes]) -> StagedDetector:
    table, arrays = upgraded_model(manifest_table(files), arrays_in(files))
    manifest = structure(table, Manifest)
    # Detection must not need the plugins that only read the data or measured the result.
    keys = parameter_fields(_Parts)
    try:
        parts = structure({k: v for k, v in manifest.spec.items() if k in keys}, _Parts)
    except SlideboxError as error:
        packages = ", ".join(f"{name} {version}" for name, version in manifest.packages.items())
        raise SlideboxError(f"{error} It was made with {packages}") from None
    values = attrs.asdict(restore_learners(parts, arrays), recurse=False)
    stages, final_suppressor = values.pop("stages"), values.pop("final_suppressor")
    try:
        pipeline = Pipeline(**values)
        projection, scorer = restore_scorer(
            pipeline.reducer, pipeline.classifier, arrays, pipeline.feature_count
        )
        return StagedDetector(
            pipeline=pipeline,
            projection=projection,
            scorer=scorer,
            stages=stages,
            final_suppressor=final_suppressor,
            label=manifest.label,
            threshold=manifest.threshold,
            cut=manifest.cut,
            platt=manifest.platt,
            pixel_range=manifest.pixel_range,
            experiment={key: value for key, value in manifest.spec.items() if key not in keys},
        )
    except ParameterError as error:
        raise SlideboxError(str(error)) from None


@attrs.frozen(kw_only=True)
class _Parts:
    """A model's parts. They are checked against each other only once they are restored."""

    window: Window
    descriptor: Descriptor
    reducer: Reducer | None = None
    classifier: Classifier
    scanner: Scanner
    suppressor: Suppressor
    stages: tuple[Stage, ...] = ()
    final_suppressor: Suppressor | None = None
