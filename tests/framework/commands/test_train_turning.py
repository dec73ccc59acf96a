import numpy as np
import pytest
from attrs import evolve
from PIL import Image
from typer.testing import CliRunner

import slidebox
from slidebox import Sample, SlideboxError
from slidebox.boxes import TURNED, corners_of, wrap_angles
from slidebox.cli.app import app
from slidebox.planning.turning import labels_turn
from slidebox_plugins.recipes.staged import Classical
from toys import arrow_scene, write_voc

UPRIGHT = [arrow_scene(seed) for seed in range(12)]
ANY_ANGLE = [arrow_scene(seed, 1 + 47.0 * seed) for seed in range(12)]


def assert_finds(detector, angle):
    sample = arrow_scene(50, angle)
    found = detector.detect(sample.image)
    assert TURNED.overlap(found.outlines, sample.turned).ravel().tolist() == [
        pytest.approx(1, abs=0.35)
    ]
    assert abs(wrap_angles(found.angles[0] - angle)) < 6


def test_upright_boxes_train_a_model_for_any_angle(tmp_path):
    labels, model = write_voc(tmp_path / "labels", UPRIGHT), tmp_path / "a.slidebox"
    command = ["train", str(labels), "-o", str(model), "--classical", "--turn", "180"]
    assert "Angles     any" in CliRunner().invoke(app, command, catch_exceptions=False).stdout
    for angle in (20, -115, 170):
        assert_finds(slidebox.load(model), angle)
    assert slidebox.load_spec(tmp_path / "a.toml").scanner.degrees == 180


def test_turned_labels_need_no_option(tmp_path):
    for sample in ANY_ANGLE:
        Image.fromarray(sample.image).save(tmp_path / f"{sample.name}.png")
        corners = " ".join(map(str, corners_of(sample.turned).ravel()))
        (tmp_path / f"{sample.name}.txt").write_text(f"{corners} arrow 0")
    assert_finds(slidebox.train(tmp_path, classical=True).detector, -70)


def test_the_objects_tell_how_they_turn():
    def chosen(samples, degrees=None):
        recipe = Classical().turning(samples, degrees)
        return recipe and (recipe.scanner.pose, recipe.scanner.symmetry, recipe.scanner.degrees)

    assert chosen(UPRIGHT) is None
    assert chosen(UPRIGHT, 30) == ("labelled", 1, 30)
    assert chosen(ANY_ANGLE) == ("labelled", 1, 180)
    assert chosen([arrow_scene(seed, 3.0 * seed - 17) for seed in range(12)]) == ("labelled", 1, 27)
    either_end = [
        evolve(s, turned=s.turned + np.eye(5)[4] * 180 * (i % 2)) for i, s in enumerate(ANY_ANGLE)
    ]
    assert chosen(either_end)[1:] == (2, 180)


def test_free_outlines_do_not_decide_that_a_model_turns():
    assert labels_turn(ANY_ANGLE)
    assert not labels_turn(UPRIGHT)
    assert not labels_turn(
        [Sample("", None, s.boxes + np.array([3, 3, -3, -3]), turned=s.turned) for s in ANY_ANGLE]
    )


def test_a_turn_that_cannot_be_is_refused(tmp_path):
    with pytest.raises(SlideboxError, match="from 0 to 180"):
        slidebox.train(tmp_path, turn=360)
    with pytest.raises(SlideboxError, match="scanner `turning`"):
        slidebox.train(tmp_path, spec={"window": {"size": [32, 32]}}, turn=30)
