"""`slidebox lift`: a 2D model on a rig of cameras, with no training."""

import os
from collections.abc import Sequence

import numpy as np
from attrs import evolve

from slidebox.cameras.camera import Camera
from slidebox.cameras.files import read_cameras
from slidebox.cameras.views import Rig, Views
from slidebox.core.detector import Detector
from slidebox.core.pipeline import Pipeline
from slidebox.data.sample import Sample
from slidebox.models.reading import as_detector
from slidebox.specs.structure import structure, unstructure
from slidebox.support.errors import SlideboxError


def lift(
    model: Detector | str | os.PathLike[str],
    cameras: Sequence[Camera] | str | os.PathLike[str],
    region: Sequence[float],
    size: Sequence[float],
    volume: str = "box",
    step: float | None = None,
    pool: str = "mean",
) -> Detector:
    """A multi-view detector that pools the scores of a 2D model over the views.

    Only its scan is lifted, not a second look.

    `cameras` may be a calibration's path. `region` is the low corner and then the high corner,
    and `size` the object's extent in X, Y and Z, in the calibration's units.
    """
    flat = as_detector(model).single()
    if flat.pipeline.scanner.dimensions != 2:
        raise SlideboxError("Only a 2D model can be lifted.")
    rig = Rig(read_cameras(cameras) if isinstance(cameras, str | os.PathLike) else tuple(cameras))
    tables = unstructure(flat.pipeline)
    single = {key: tables.pop(key) for key in ("classifier", "reducer") if key in tables}
    corners = [float(value) for value in region]
    tables |= {
        "classifier": {"name": "pooled-views", "pool": pool, **single},
        "scanner": {
            "name": "sliding-box",
            "volume": volume,
            "region": [corners[:3], corners[3:]],
            "size": [float(value) for value in size],
            "step": step,
        },
        "suppressor": {"name": "distance", "radius": 1.5},
    }
    pipeline = structure(tables, Pipeline)
    scanner = pipeline.scanner.prepared(
        pipeline.descriptor, [Sample("", Views((), rig))], seed=0, jobs=1
    )
    pipeline = evolve(pipeline, scanner=scanner)

    arrays = {"views": np.array(len(rig.cameras))}
    for folder, fitted in (("reducer", flat.projection), ("classifier", flat.scorer)):
        arrays |= {f"{folder}/{name}": a for name, a in (fitted.arrays() if fitted else {}).items()}
    scorer = pipeline.classifier.restore(arrays, pipeline.feature_count)
    # The 2D threshold is for the best window on a whole object, which few views give at once.
    threshold = (flat.scorer.floor + flat.scorer.boundary) / 2
    return Detector(pipeline=pipeline, scorer=scorer, label=flat.label, threshold=threshold)
