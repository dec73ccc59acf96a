"""From calibration files to cameras. docs/multi-view.md lists the formats."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from attrs import asdict, evolve, filters

from slidebox.images.files import list_files
from slidebox.multiview.camera import Camera
from slidebox.multiview.storage import SUFFIXES, read_table
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError

KEYS = {
    "matrix": ("matrix", "k", "camera_matrix"),
    "distortion": ("d",),
    "rotation": ("rotation", "r", "rvec"),
    "translation": ("translation", "t", "tvec"),
    "size": ("size", "resolution", "imgsize", "image_size", "imagesize", "img_size"),
    "width": ("w", "width", "image_width", "imagewidth", "img_width"),
    "height": ("h", "height", "image_height", "imageheight", "img_height"),
    "fisheye": ("fisheye", "fisheye_model", "is_fisheye"),
    "lens": ("distortion_model", "lens_model"),
    "model": ("model", "camera_model", "type"),
}
"""The names that one value has in different formats."""

DISTORTION = re.compile(r"(lens_?)?dist(ortion)?s?(_?(coef|param|vec|mat)\w*)?")
"""It is optional, so a spelling that was missed would be dropped without a word."""

SHARED = {
    alias for key in ("size", "width", "height", "fisheye", "lens", "model") for alias in KEYS[key]
}
"""What a file may state once for all its cameras."""

FISHEYES = {"fisheye", "opencv_fisheye", "equidistant", "equi", "kannala_brandt", "kb4"}
PINHOLES = {"", "none", "pinhole", "opencv", "plumb_bob", "radtan", "rational_polynomial"}
"""What ROS, Kalibr and COLMAP call the two lens models that a `Camera` has."""
OTHER_LENSES = re.compile(r"omni\w*|mei|ds|double_sphere|e?ucm|fov|\w+_fisheye")


def read_cameras(path: str | os.PathLike[str]) -> tuple[Camera, ...]:
    """Read a calibration.

    Parameters
    ----------
    path
        A file, or a folder of them, which are taken in the order of their names.

    Returns
    -------
    tuple of Camera

    Examples
    --------
    >>> [camera.centre.round(1).tolist()[1:] for camera in slidebox.read_cameras("cameras.toml")]
    [[-5.0, 1.0], [-5.0, 1.0]]
    """
    path = Path(path)
    files = list_files(path, SUFFIXES) if path.is_dir() else [path]
    cameras = []
    for file, *intrinsics in _pairs(files):
        try:
            with np.errstate(all="ignore"):
                cameras += _read(file, *intrinsics)
        except (ValueError, TypeError, LookupError, AttributeError, ArithmeticError) as error:
            reason = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
            names = " with ".join(map(str, (file, *intrinsics)))
            raise SlideboxError(
                f"Cannot read the calibration {names}: {reason.rstrip('.')}."
            ) from None
    if not cameras:
        raise SlideboxError(f"There is no camera in {path}.")
    return tuple(cameras)


def _pairs(files: list[Path]) -> Iterator[tuple[Path, ...]]:
    """Each file of poses (extr*) with the file of its lenses (intr*), and other files alone."""
    for file in files:
        if file.name.startswith("extr"):
            name = "intr" + file.name[4:]
            partners = [other for other in (*files, file.with_name(name)) if other.name == name]
            # WILDTRACK's frames are undistorted, and go with intrinsic_zero.
            yield file, max(partners, key=lambda other: other.parent.name == "intrinsic_zero")
        elif len(files) == 1 or not file.name.startswith("intr"):
            yield (file,)


def _read(file: Path, intrinsics: Path | None = None) -> list[Camera]:
    table = read_table(file)
    if file.suffix.lower() not in SUFFIXES - {".txt"}:
        return _of_words(table, file.stem)
    if intrinsics and "names" in table:
        return _easymocap(read_table(intrinsics) | table)
    if intrinsics:
        return [_looking_down(_camera(read_table(intrinsics) | table, file.stem[5:]))]
    if isinstance(table, list):
        table = {"cameras": table}
    if "intrinsic" in table and "geometry" in table:
        return [_tsai(table, file.stem)]
    if "camera_matrix" in table:
        return [_opencv_sample(table, file.stem)]
    shared = {key: table.pop(key) for key in SHARED & table.keys()}
    if listed := table.get("cameras") or table.get("camera"):
        return [_camera(shared | each, str(number)) for number, each in enumerate(listed, 1)]
    if not all(isinstance(each, dict) for each in table.values()):
        raise ValueError("it is in none of the known formats")
    return [_camera(shared | each, name) for name, each in table.items() if name != "metadata"]


def _camera(table: dict[str, Any], name: str) -> Camera:
    name = str(table.get("name", name))
    values = {key: table[alias] for key in KEYS for alias in KEYS[key] if alias in table}
    for key in filter(DISTORTION.fullmatch, table):
        values["distortion"] = table[key]
    fisheye = _is_fisheye(values)
    if "fx" in table:
        values |= _voxelpose(table, fisheye)
    elif "projection" in table:
        values |= asdict(
            Camera.from_projection(table["projection"]),
            filter=filters.include("matrix", "rotation", "translation"),
        )
    elif "rt" in table:
        pose = _array(table["rt"]).reshape(3, 4)
        values |= {"rotation": pose[:, :3], "translation": pose[:, 3]}
    return Camera(
        matrix=values["matrix"],
        rotation=_rotation(values["rotation"]),
        translation=values["translation"],
        distortion=values.get("distortion", ()),
        fisheye=fisheye,
        kappa=float(table.get("kappa", 0)),
        size=_stated_size(values),
        name=name,
    )


def _is_fisheye(values: dict[str, Any]) -> bool:
    # XML gives a list of words, YAML text, and JSON and TOML a number or a truth value.
    flag, lens, model = (
        "".join(map(str, np.ravel(values.get(key) or ""))).strip('"').lower()
        for key in ("fisheye", "lens", "model")
    )
    if lens not in FISHEYES | PINHOLES:
        raise ValueError(f"the lens model '{lens}' is not supported")
    # `model` may also be the make of the camera, so other names there are no error.
    if model not in FISHEYES and OTHER_LENSES.fullmatch(model):
        raise ValueError(f"the lens model '{model}' is not supported")
    return flag not in ("", "0", "0.", "0.0", "false", "no", "off") or bool(
        {lens, model} & FISHEYES
    )


def _stated_size(values: dict[str, Any]) -> tuple[int, int] | None:
    if "size" in values:
        return _size(values["size"])
    if not {"width", "height"} <= values.keys():
        return None
    size = _size([values["width"], values["height"]])
    return size if max(size) > 0 else None  # EasyMocap writes 0 or -1 if it does not know


def _voxelpose(table: dict[str, Any], fisheye: bool) -> dict[str, Any]:
    """Its T is the camera's centre, not a translation."""
    rotation, radial = _rotation(table["r"]), _array(table["k"])
    return {
        "matrix": [[table["fx"], 0, table["cx"]], [0, table["fy"], table["cy"]], [0, 0, 1]],
        "translation": -rotation @ _array(table["t"]),
        "distortion": radial if fisheye else np.insert(radial, 2, _array(table["p"])),
    }


def _easymocap(table: dict[str, Any]) -> list[Camera]:
    """Only the cameras that have a pose. A camera's keys end in its name, as in K_01."""
    shared = {key: table[key] for key in SHARED & table.keys()}
    cameras = []
    for name in table["names"]:
        end = f"_{name}".lower()
        own = {key.removesuffix(end): table[key] for key in table if key.endswith(end)}
        cameras.append(_camera(shared | own, name))
    return cameras


def _opencv_sample(table: dict[str, Any], name: str) -> Camera:
    """Without a pose of its own, the world is the first chessboard."""
    if "extrinsic_parameters" in table:
        pose = _array(table["extrinsic_parameters"])
        table = {"rvec": pose[:3], "tvec": pose[3:6]} | table
    return _camera(table, name)


def _tsai(table: dict[str, Any], name: str) -> Camera:
    from scipy.spatial.transform import Rotation

    given = table["geometry"] | table["intrinsic"] | table["extrinsic"]
    focal, kappa, sx, dpx, dpy, cx, cy = (
        float(given[key]) for key in ("focal", "kappa1", "sx", "dpx", "dpy", "cx", "cy")
    )
    angles = _array([given[key] for key in ("rx", "ry", "rz")])
    return Camera(
        matrix=[[focal * sx / dpx, 0, cx], [0, focal / dpy, cy], [0, 0, 1]],
        rotation=Rotation.from_euler("xyz", angles).as_matrix(),
        translation=[given[key] for key in ("tx", "ty", "tz")],
        kappa=kappa * focal**2,
        size=_size([given["width"], given["height"]]),
        name=str(table.get("name", name)),
    )


def _of_words(words: list[str], name: str) -> list[Camera]:
    """A 3x4 matrix, perhaps after PMVS's word CONTOUR, or Middlebury's lines of name, K, R, t."""
    if len(words) == 12 or (len(words) == 13 and words[0] == "CONTOUR"):
        return [Camera.from_projection(words[-12:], name)]
    if len(words) % 22 != 1 or words[0] != str(len(words) // 22):
        raise ValueError("it is neither a 3x4 matrix nor a count and lines of name, K, R and t")
    lines = [words[start : start + 22] for start in range(1, len(words), 22)]
    return [_camera({"k": w[1:10], "r": w[10:19], "t": w[19:]}, w[0]) for w in lines]


def _looking_down(camera: Camera) -> Camera:
    """MultiviewX sees at negative depth. Read plainly, it is upside down and faces the sky."""
    rotation = np.array(camera.rotation)
    if camera.centre[2] > 0 and rotation[1, 2] > 0 and rotation[2, 2] > 0:
        return evolve(camera, rotation=-rotation, translation=-np.array(camera.translation))
    return camera


def _array(values: Any) -> Array:
    array = np.asarray(values, np.float64).reshape(-1)
    if not (np.abs(array) < 1e15).all():
        raise ValueError("a number is too large or not finite")
    return array


def _size(values: Any) -> tuple[int, int]:
    width, height = _array(values).tolist()
    return round(width), round(height)


def _rotation(values: Any) -> Array:
    """From a matrix, or from a Rodrigues vector."""
    from scipy.spatial.transform import Rotation

    numbers = _array(values)
    if len(numbers) not in (3, 9):
        raise ValueError("the rotation must have 3 or 9 numbers")
    matrix = Rotation.from_rotvec(numbers).as_matrix() if len(numbers) == 3 else numbers
    return np.reshape(matrix, (3, 3))
