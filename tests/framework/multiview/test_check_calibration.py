import numpy as np
import pytest
import tomli_w
from PIL import Image

import slidebox
from rigs import looking_at, ring, write_video
from slidebox.components import unstructure


def calibration(path, cameras):
    path.write_text(tomli_w.dumps({"camera": unstructure(cameras)}))
    return path


@pytest.mark.parametrize("with_videos", [False, True])
def test_the_region_is_drawn_where_it_lies(cli, tmp_path, with_videos):
    path, black = calibration(tmp_path / "rig.toml", ring(2)), np.zeros((360, 480), np.uint8)
    videos = [write_video(tmp_path / f"{n}.mp4", [black]) for n in (1, 2) if with_videos]
    region = "--region", -1, -1, 0, 1, 1, 2
    status, out, _ = cli("check", path, *videos, *region, "--draw", tmp_path / "out")
    assert status == 0 and "C2:" in out and "Region: -1 -1 0 1 1 2" in out
    drawing = np.array(Image.open(tmp_path / "out/cameras.jpg"), int)
    for point, on_the_border in (([1, 0.1, 0], True), ([1.5, 0.1, 0], False)):
        x, y = (2 * ring(2)[0].project(np.array(point))).round().astype(int)
        red, _, blue = drawing[y - 2 : y + 3, x - 2 : x + 3].T
        assert ((red - blue).max() > 100) == on_the_border
    assert (drawing[5, 5, 0] < 20) == with_videos


def test_a_camera_that_looks_away_is_a_problem(tmp_path):
    cameras = (*ring(3), looking_at((30, 0, 2), (40, 0, 1)))
    checked = slidebox.check(calibration(tmp_path / "rig.toml", cameras))
    assert checked.problems == ["Camera 4 sees nothing of the region."]
    low, high = np.array(checked.rig.region)
    assert (low[:2] < -2).all() and (high[:2] > 2).all()


def test_a_broken_calibration_is_named(tmp_path):
    (path := tmp_path / "calibration.toml").write_text("[[camera]]\nrotation = [0, 0, 0]")
    with pytest.raises(slidebox.SlideboxError, match=r"Cannot read the calibration.*matrix"):
        slidebox.check(path)
