import json

import cv2
import numpy as np
import pytest
import tomli_w
from hypothesis import given, settings
from hypothesis import strategies as st

from slidebox import SlideboxError, read_cameras

K, LENS = np.array([[800.0, 0, 320], [0, 780, 250], [0, 0, 1]]), np.array([-0.2, 0.1, 0.01, 0, 0.3])
RVEC, T = np.array([1.9, 0.2, -0.1]), np.array([0.2, 1.0, 5.0])
R = cv2.Rodrigues(RVEC)[0]
POINTS = np.random.default_rng(0).uniform(-1, 1, (9, 3))
TSAI = """<Camera name="a"><Geometry width="720" height="576" dpx="0.02" dpy="0.025"/>
<Intrinsic focal="20" kappa1="0.001" cx="360" cy="300" sx="1.1"/>
<Extrinsic tx="0.2" ty="1" tz="5" rx="1.9" ry="0.4" rz="0.2"/></Camera>"""


def words(*arrays):
    return " ".join(str(value) for array in arrays for value in array.flat)


def as_json(table):
    return json.dumps(table, default=np.ndarray.tolist)


def storage(suffix, **nodes):
    file = cv2.FileStorage(suffix, cv2.FILE_STORAGE_WRITE | cv2.FILE_STORAGE_MEMORY)
    for name, value in nodes.items():
        file.write(name, value)
    return file.releaseAndGetString()


OWN = json.loads(as_json({"matrix": K, "distortion": LENS, "rotation": RVEC, "translation": T}))
VOXELPOSE = {"R": R, "T": -R.T @ T, "fx": 800, "fy": 780, "cx": 320, "cy": 250}
WITH_LENS = {
    "own.toml": tomli_w.dumps({"camera": [OWN]}),
    "anipose.toml": tomli_w.dumps({"cam_0": OWN, "metadata": {}}),
    "panoptic.json": as_json({"cameras": [{"K": K, "distCoef": LENS, "R": R, "t": T}]}),
    "voxelpose.json": as_json({"0": VOXELPOSE | {"k": LENS[[0, 1, 4]], "p": LENS[2:4]}}),
    **{
        f"opencv{s}": storage(s, Camera_Matrix=K, Distortion_Coefficients=LENS, rvec=RVEC, tvec=T)
        for s in (".yml", ".xml")
    },
}
FILES = WITH_LENS | {
    "flat.json": as_json({"0": {"K": K.ravel(), "RT": np.column_stack([R, T]).ravel()}}),
    "krt.txt": f"1\na.png {words(K, R, T)}",
    "pmvs.txt": f"CONTOUR\n{words(3 * K @ np.column_stack([R, T]))}",
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_projects_as_opencv_does(name, tmp_path):
    (tmp_path / name).write_text(FILES[name])
    (camera,) = read_cameras(tmp_path / name)
    theirs = cv2.projectPoints(POINTS, RVEC, T, K, LENS * (name in WITH_LENS))[0][:, 0]
    assert camera.project(POINTS) == pytest.approx(theirs)


FISHEYE = np.array([0.08, -0.03, 0.01, -0.002])
SIZE = {"image_width": 640, "image_height": 480}
POSE = {"rvec": RVEC, "tvec": T}


def with_keys(lens, **keys):
    """The files of each format that has room for more keys, by the format's name."""
    own, intrinsics = OWN | {"distortion": lens.tolist()}, {"camera_matrix": K}
    intrinsics |= {"distortion_coefficients": lens} | keys
    terms = {"k": lens} if len(lens) == 4 else {"k": lens[[0, 1, 4]], "p": lens[2:4]}
    matrix = {"projection": K @ np.column_stack([R, T]), "distortion": lens}
    named = {f"{key}_01": value for key, value in ({"K": K, "dist": lens} | keys).items()}
    names = 'names:\n  - "01"\n'
    formats = {
        "own": {"a.toml": tomli_w.dumps({"camera": [own | keys]})},
        "stated-once": {"a.toml": tomli_w.dumps(keys | {"camera": [own]})},
        "anipose": {"a.toml": tomli_w.dumps({"cam_0": own | keys, "metadata": {}})},
        "voxelpose": {"a.json": as_json({"0": VOXELPOSE | terms | keys})},
        "projection": {"a.json": as_json([matrix | keys])},
        "easymocap": {
            "intri.yml": storage(".yml", **named) + names,
            "extri.yml": storage(".yml", R_01=RVEC, T_01=T) + names,
        },
    }
    for end in (".yml", ".xml"):
        formats[f"opencv{end}"] = {f"a{end}": storage(end, **intrinsics, **POSE)}
        formats[f"pair{end}"] = {
            f"intr_a{end}": storage(end, **intrinsics),
            f"extr_a{end}": storage(end, **POSE),
        }
    return formats


def read_one(files, folder):
    for name, text in files.items():
        (folder / name).write_text(text)
    (camera,) = read_cameras(folder)
    return camera


@pytest.mark.parametrize("name", with_keys(LENS))
@pytest.mark.parametrize(
    "keys", [{"fisheye_model": 1}, {"fisheye": True}, {"distortion_model": "equidistant"}], ids=str
)
def test_a_fisheye_projects_as_opencv_does(name, keys, tmp_path):
    camera = read_one(with_keys(FISHEYE, **keys)[name], tmp_path)
    theirs = cv2.fisheye.projectPoints(2 * POINTS[None], RVEC, T, K, FISHEYE)[0][0]
    assert camera.project(2 * POINTS) == pytest.approx(theirs)


@pytest.mark.parametrize("name", with_keys(LENS))
@pytest.mark.parametrize("size", [SIZE, {"W": 640, "H": 480}], ids=str)
def test_a_stated_size_scales_to_smaller_frames(name, size, tmp_path):
    camera = read_one(with_keys(LENS, fisheye_model=0, **size)[name], tmp_path)
    theirs = cv2.projectPoints(POINTS, RVEC, T, K, LENS)[0][:, 0]
    assert camera.resized((320, 240)).project(POINTS) == pytest.approx(theirs / 2)


def test_easymocap_may_not_know_the_size(tmp_path):
    assert read_one(with_keys(LENS, W=-1, H=-1)["easymocap"], tmp_path).size is None


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"distortion_model": "fov"}, "'fov'"),
        ({"camera_model": "omni", "distortion_model": "radtan"}, "'omni'"),
        ({"model": "THIN_PRISM_FISHEYE"}, "'thin_prism_fisheye'"),
        ({"fisheye": 1}, "4 distortion"),
    ],
)
def test_other_lenses_are_refused(keys, cause, tmp_path):
    with pytest.raises(SlideboxError, match=cause):
        read_one(with_keys(LENS, **keys)["opencv.yml"], tmp_path)


def test_tsai_follows_its_equations(tmp_path):
    (tmp_path / "a.xml").write_text(TSAI)
    u, v = read_cameras(tmp_path)[0].project(POINTS).T
    x, y, z = (cv2.Rodrigues(vector)[0] for vector in np.diag([1.9, 0.4, 0.2]))
    local = POINTS @ (z @ y @ x).T + (0.2, 1, 5)
    sensor = np.column_stack([(u - 360) * 0.02 / 1.1, (v - 300) * 0.025])
    undistorted = sensor * (1 + 0.001 * (sensor**2).sum(axis=1, keepdims=True))
    assert undistorted == pytest.approx(20 * local[:, :2] / local[:, 2:])


@settings(max_examples=300)
@given(st.sampled_from([*FILES.items(), ("tsai.xml", TSAI)]), st.data())
def test_damaged_files_are_read_or_refused(tmp_path_factory, file, data):
    name, text = file
    start, length = data.draw(st.integers(0, len(text))), data.draw(st.integers(0, 30))
    junk = st.sampled_from(
        ["", "nan", "1e999", "0", "[]", "{}", "null", '"', "[" * 2000, "*a", "\0"]
    )
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(text[:start] + data.draw(junk) + text[start + length :])
    try:
        cameras = read_cameras(path)
    except SlideboxError as error:
        assert name in str(error)
    else:
        assert all(np.isfinite(camera.centre).all() for camera in cameras)


def test_real_files(data):
    counts = {
        "anipose-toml": 8,
        "json/calibration_campus.json": 3,
        "krt-text": 16,
        "opencv-xml/wildtrack": 3,
        "opencv-yaml/easymocap": 11,
        "opencv-yaml/out_camera_data.yml": 1,
        "p-matrix": 2,
        "tsai-xml": 5,
    }
    folder = data / "calibration"
    assert {name: len(read_cameras(folder / name)) for name in counts} == counts
    assert read_cameras(folder / "json/panoptic_calibration_160906_band1.json")[0].size == (
        640,
        480,
    )
    assert not any(read_cameras(folder / "opencv-xml/wildtrack")[0].distortion)
    for camera in read_cameras(folder / "opencv-xml/multiviewx"):
        u, v = camera.project(np.array([12.5, 8, 0]))
        assert 0 < u < 1920 and 0 < v < 1080
    shelf = (read_cameras(folder / f"json/{n}.json") for n in ("calibration_shelf", "shelf_K_RT"))
    for millimetres, metres in zip(*shelf, strict=True):
        assert millimetres.centre / 1000 == pytest.approx(metres.centre, abs=0.02)


@pytest.mark.parametrize("key", ["dist_coeff", "distCoeff", "distortion_parameters", "dist_coefs"])
def test_distortion_by_any_spelling(key, tmp_path):
    camera = {"K": K.tolist(), "rvec": [0, 0, 0], "t": [0, 0, 5], key: [-0.2, 0.1, 0, 0]}
    (tmp_path / "cameras.json").write_text(json.dumps([camera]))
    assert read_cameras(tmp_path / "cameras.json")[0].distortion == (-0.2, 0.1, 0, 0)
