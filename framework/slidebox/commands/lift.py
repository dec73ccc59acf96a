"""`slidebox lift`: a 2D model on a rig of cameras, with no labels."""

import os
from collections.abc import Iterable, Sequence

import numpy as np

from slidebox.commands.inputs import as_paths
from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector
from slidebox.multiview.camera import Camera
from slidebox.multiview.files import read_cameras
from slidebox.multiview.footage import spread_instants
from slidebox.multiview.lifting import Lifter
from slidebox.multiview.survey import PERSON, UNITS, metre_of, watched_region
from slidebox.multiview.views import Rig, Views, as_region
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log
from slidebox.tables import structure

PEOPLE = {"person", "people", "pedestrian", "human"}
MOST_INSTANTS = 120


def lift(
    model: Detector | str | os.PathLike[str],
    cameras: Sequence[Camera] | str | os.PathLike[str],
    region: Sequence[float] | None = None,
    size: Sequence[float] | None = None,
    volume: str = "box",
    step: float | None = None,
    pool: str | None = None,
    method: str | None = None,
    footage: str | os.PathLike[str] | Iterable[str | os.PathLike[str]] = (),
    offsets: Sequence[float] | None = None,
    jobs: int | None = None,
) -> Detector:
    """Use a 2D model on a rig of cameras, with no labels.

    Parameters
    ----------
    model
        A 2D detector, its file, or a bundled model's name.
    cameras
        The cameras, or the path of their calibration.
    region
        The low corner and then the high corner, in the calibration's units. By default, where two
        cameras see the object, with the floor at Z = 0.
    size
        The object's extent in X, Y and Z. A person's may be left out.
    volume, step
        Whether the object is a "box" on the floor or a "sphere" anywhere; the step between places.
    pool
        Use only the model's scan, and join its scores by "mean", "median", "min" or "max".
    method
        The name of a lifter, in place of fused-detections or, with `pool`, pooled-scores.
    footage
        Unlabelled videos or folders of frames, as for `detect`. A sliding box is then trained on
        the lifted model's confident results.
    offsets
        For each video, the seconds from its start to an event that all of them show.
    jobs
        Threads for that training; all cores by default.

    Returns
    -------
    Detector
        It takes a list with an image from each camera, and gives volumes.

    Examples
    --------
    >>> lifted = slidebox.lift("person", "cameras.toml", [-1, -1, 0, 1, 1, 1.8], [0.5, 0.5, 1.8])
    >>> lifted.detect(["photo.jpg", "photo.jpg"]).boxes.shape[1]
    6
    """
    flat, inputs = as_detector(model), as_paths(footage)
    if not flat.geometry.planar or flat.suffixes:
        raise SlideboxError("Only a 2D model of images can be lifted.")
    if offsets is not None and not inputs:
        raise SlideboxError("Offsets are for footage, and none is given.")
    cameras = read_cameras(cameras) if isinstance(cameras, str | os.PathLike) else tuple(cameras)
    if not cameras:
        raise SlideboxError("There is no camera to lift the model onto.")
    name = method or ("pooled-scores" if pool else "fused-detections")
    table = {"name": name, "volume": volume, "step": step} | ({"pool": pool} if pool else {})
    lifter, extent = structure(table, Lifter), _size(flat, cameras, size)
    if region is None:
        corners = watched_region(cameras, extent, on_ground=volume == "box")
        log.info("The region is where two cameras see: --region %s", _typed(np.ravel(corners)))
    else:
        corners = as_region(region)
    lifted = lifter.lift(flat, rig := Rig(cameras, corners), extent)
    if not inputs:
        return lifted
    with spread_instants(inputs, len(cameras), offsets, MOST_INSTANTS) as instants:
        return lifter.self_train(lifted, [Views(frames, rig) for frames in instants], jobs)


def _size(model: Detector, cameras: Sequence[Camera], given: Sequence[float] | None) -> list[float]:
    of_people = {label.casefold() for label in model.labels} <= PEOPLE
    metre = metre_of(tuple(cameras)) if of_people else None
    if given is not None:
        size = [float(value) for value in given]
        if len(size) != 3 or not all(0 < value < np.inf for value in size):
            raise SlideboxError(f"The size is three lengths above 0, not {_typed(size)}.")
        if metre and not 1 / 4 < size[2] / metre / PERSON[2] < 4:
            message = "The calibration seems to be in %s, which makes the person %g m tall."
            log.warning(message, UNITS[metre], size[2] / metre)
        return size
    if not of_people:
        raise SlideboxError("Give the object's size in X, Y and Z. Only a person's is known.")
    if not metre:
        raise SlideboxError(
            "The cameras' heights above Z = 0 do not tell the calibration's unit. Give a person's "
            "size in it, such as 0.5 0.5 1.8 for metres, and the region if Z = 0 is not the floor."
        )
    size = [side * metre for side in PERSON]
    log.info("The calibration is taken to be in %s: --size %s", UNITS[metre], _typed(size))
    return size


def _typed(numbers: Iterable[float]) -> str:
    return " ".join(f"{number + 0:g}" for number in numbers)
