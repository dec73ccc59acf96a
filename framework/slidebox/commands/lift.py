"""`slidebox lift`: a 2D model on a rig of cameras, with no training."""

import os
from collections.abc import Sequence

from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector
from slidebox.multiview.camera import Camera, Vector
from slidebox.multiview.files import read_cameras
from slidebox.multiview.scanning import Lifter
from slidebox.multiview.views import Rig
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure


def lift(
    model: Detector | str | os.PathLike[str],
    cameras: Sequence[Camera] | str | os.PathLike[str],
    region: Sequence[float],
    size: Sequence[float],
    volume: str = "box",
    step: float | None = None,
    pool: str = "mean",
    method: str = "pooled-scores",
) -> Detector:
    """Use a 2D model on a rig of cameras, with no training.

    Parameters
    ----------
    model
        A 2D detector, its file, or a bundled model's name.
    cameras
        The cameras, or the path of their calibration.
    region
        The low corner and then the high corner, in the calibration's units.
    size
        The object's extent in X, Y and Z.
    volume, step, pool
        Parameters of the method.
    method
        The name of a lifter.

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
    flat = as_detector(model)
    if not flat.geometry.planar or flat.geometry.turns:
        raise SlideboxError("Only a 2D model can be lifted, and only one that does not turn.")
    cameras = read_cameras(cameras) if isinstance(cameras, str | os.PathLike) else tuple(cameras)
    numbers = [float(value) for value in region]
    corners = structure({"region": [numbers[:3], numbers[3:]]}, dict[str, tuple[Vector, Vector]])
    lifter = structure({"name": method, "volume": volume, "step": step, "pool": pool}, Lifter)
    return lifter.lift(flat, Rig(cameras, corners["region"]), [float(value) for value in size])
