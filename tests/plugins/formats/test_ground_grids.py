"""The layouts of WILDTRACK and MultiviewX, from their files to a measured model."""

import json

import numpy as np
import pytest
from attrs import evolve
from PIL import Image
from scipy.spatial.transform import Rotation

import slidebox
from rigs import frames_of, looking_at, standing


def matrix(name, values):
    rows, columns = np.shape(values)
    sizes = f"<rows>{rows}</rows><cols>{columns}</cols><dt>d</dt>"
    return f'<{name} type_id="opencv-matrix">{sizes}<data>{words(values)}</data></{name}>'


def words(values):
    return " ".join(map(str, np.ravel(values)))


def write_xml(path, *parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<?xml version="1.0"?>\n<opencv_storage>{"".join(parts)}</opencv_storage>')


def write_lens(path, camera, distortion=0.0):
    terms = matrix("distortion_coefficients", [[distortion, 0, 0, 0, 0]])
    write_xml(path, matrix("camera_matrix", camera.matrix), terms)


def wildtrack(folder, view, camera):
    """Centimetres, bare vectors, and a lens of the raw video that the frames do not have."""
    name, turn = ["CVLab1", "CVLab2", "IDIAP1"][view], Rotation.from_matrix(camera.rotation)
    pose = f"<rvec>{words(turn.as_rotvec())}</rvec><tvec>{words(camera.translation)}</tvec>"
    write_xml(folder / f"extrinsic/extr_{name}.xml", pose)
    write_lens(folder / f"intrinsic_zero/intr_{name}.xml", camera)
    write_lens(folder / f"intrinsic_original/intr_{name}.xml", camera, -0.4)


def multiviewx(folder, view, camera):
    """Metres, in a left-handed world that is seen at negative depth."""
    turn = Rotation.from_matrix(-np.array(camera.rotation)).as_rotvec()
    pose = matrix("rvec", turn[:, None]), matrix("tvec", -np.array([camera.translation]).T)
    write_xml(folder / f"extrinsic/extr_Camera{view + 1}.xml", *pose)
    write_lens(folder / f"intrinsic/intr_Camera{view + 1}.xml", camera)


def mirrored(camera):
    """The same camera, in a world of the other hand."""
    flip = np.diag([-1, 1, 1])
    return evolve(camera, rotation=flip @ camera.rotation, translation=flip @ camera.translation)


@pytest.mark.parametrize(
    ("calibrate", "metre", "first", "columns", "digits"),
    [(wildtrack, 100, (-3, -9), 480, (8, 8)), (multiviewx, 1, (0, 0), 1000, (5, 4))],
)
def test_a_layout_runs_end_to_end(tmp_path, calibrate, metre, first, columns, digits):
    middle, rng = np.add(first, (6, 7)), np.random.default_rng(0)
    eyes = [(*(middle + offset), 2.5) for offset in ((-6, -3), (6, -3), (1, 7))]
    cameras = [looking_at(np.multiply(e, metre), np.append(middle, 0.8) * metre) for e in eyes]
    cameras = cameras if calibrate is wildtrack else list(map(mirrored, cameras))
    for view, camera in enumerate(cameras):
        calibrate(tmp_path / "calibrations", view, camera)
        (tmp_path / f"Image_subsets/C{view + 1}").mkdir(parents=True)
    (tmp_path / "annotations_positions").mkdir()
    for frame in range(0, 100, 5):
        cells = np.array([[200, 280], [290, 260]]) + rng.integers(-30, 30, (2, 2))
        boxes = standing(first + cells * 0.025, (0.5, 0.5, 1.8)) * metre
        people = [{"personID": n, "positionID": int(c @ (1, columns))} for n, c in enumerate(cells)]
        labels = tmp_path / f"annotations_positions/{frame:0{digits[0]}}.json"
        labels.write_text(json.dumps(people))
        for view, pixels in enumerate(frames_of(cameras, boxes, frame), 1):
            Image.fromarray(pixels).save(
                tmp_path / f"Image_subsets/C{view}/{frame:0{digits[1]}}.png"
            )

    train, test = (slidebox.read_labels(tmp_path, split) for split in ("train", "test"))
    assert (len(train), len(test)) == (18, 2) and test[-1].boxes == pytest.approx(boxes)
    assert slidebox.check(tmp_path, jobs=1).problems == []
    corners = np.array([[*(middle - 2.5), 0], [*(middle + 2.5), 1.8]]) * metre
    tables = {
        "window": {"size": [16, 32], "object": [8, 26]},
        "descriptor": {"name": "hog", "cell": 4},
        "scanner": {"name": "sliding-box", "region": corners.tolist()},
        "classifier": {"name": "pooled-views"},
        "suppressor": {"name": "distance", "radius": 1.5},
        "training": {"random_negatives": 200, "rounds": 1, "per_round": 200},
        "evaluation": {"protocols": ["moda"]},
    }
    detector = slidebox.fit(slidebox.load_spec(tables), train, "person", jobs=1).detector
    assert slidebox.evaluate(detector, tmp_path, "test", jobs=1)["ap"] == 1
