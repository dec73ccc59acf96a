import csv
import io
import json

import numpy as np
import pytest
from attrs import evolve, frozen
from PIL import Image, ImageDraw
from typer.testing import CliRunner

import slidebox
from slidebox import Picture, Sample, SlideboxError
from slidebox.boxes import TURNED, corners_of, turned_boxes, wrap_angles
from slidebox.cli.app import app
from slidebox.images.picture import TurnedImage
from slidebox_plugins.scanners.poses import along_edges
from toys import arrow_scene, scene, toy_spec


def fit(samples, **overrides):
    spec = toy_spec(window={"size": [32, 48], "object": [24, 40]}, **overrides)
    return slidebox.fit(spec, samples, "arrow", 1).detector


def assert_found(found, sample, degrees):
    truth = sample.in_geometry(TURNED).boxes
    assert TURNED.overlap(found.outlines[:1], truth) > 0.6
    assert abs(wrap_angles(found.angles[0] - truth[0, 4])) < degrees


@pytest.fixture(scope="module")
def upright():
    return fit([arrow_scene(seed) for seed in range(16)], stages=["box-regression"])


@pytest.mark.parametrize("angle", [0, 17, 90, -140])
def test_a_view_is_the_image_as_pillow_turns_it(angle):
    pixels = np.dstack([scene(seed, size=(96, 64)).image for seed in range(3)])
    view = TurnedImage.of(pixels, angle)
    ours, (width, height) = view.pixels(), view.size
    shift = view.to_source(np.zeros(2))
    matrix = np.column_stack([(view.to_source(np.eye(2)) - shift).T, shift]).ravel().tolist()
    theirs = Image.fromarray(pixels).transform(view.size, Image.AFFINE, matrix, Image.BILINEAR)
    middle = np.s_[height // 2 - 20 : height // 2 + 20, width // 2 - 20 : width // 2 + 20]
    assert np.abs(ours[middle] - np.asarray(theirs, int)[middle]).max() <= 2
    assert (Picture(view).sample((0, 0), (1, 1), view.size) == ours.transpose(2, 0, 1)).all()
    assert angle != 90 or (ours == np.rot90(pixels, -1)).all()


@pytest.mark.parametrize("angle", [0, 40, -100, 171])
def test_an_upright_model_finds_an_object_at_any_angle(upright, angle):
    sample = arrow_scene(50, angle)
    found = upright.detect(sample.image, turn=180)
    assert_found(found, sample, 8)
    assert found.boxes.shape == (len(found), 4)
    assert np.abs(found.corners[0] - corners_of(sample.in_geometry(TURNED).boxes)).max() < 8
    assert (found.outlines == upright.detect(sample.image, turn=180, threads=1).outlines).all()


def test_the_search_keeps_to_the_angles_asked_for(upright):
    assert_found(upright.detect(arrow_scene(50, -25).image, turn=30), arrow_scene(50, -25), 8)
    assert (abs(upright.detect(arrow_scene(50, 90).image, -1, turn=30).angles) <= 45).all()
    assert upright.detect(arrow_scene(50).image, turn=0).angles is None
    assert upright.detect(np.zeros((1, 1), np.uint8), turn=180).corners.shape == (0, 4, 2)
    for turn in (-1, 181, float("nan")):
        with pytest.raises(SlideboxError, match="from 0 to 180"):
            upright.detect(arrow_scene(50).image, turn=turn)


def test_plugins_that_know_no_angles_work_under_turn(upright):
    @frozen
    class Best(slidebox.Suppressor):
        name = "best"

        def suppress(self, boxes, scores):
            x1, y1, x2, y2 = boxes[scores.argmax()]
            return np.array([[x1, y1, x2, y2]]), scores.max(keepdims=True)

    @frozen
    class Plain(slidebox.Scanner):
        name = "plain"

        def open(self, image, window, descriptor):
            pixels = slidebox.images.read_image(image)
            return upright.pipeline.scanner.open(pixels, window, descriptor)

    pipeline = evolve(upright.pipeline, suppressor=Best(), scanner=Plain())
    detector, sample = evolve(upright, pipeline=pipeline), arrow_scene(51, 125)
    assert_found(slidebox.Ensemble.of([detector] * 2).detect(sample.image, turn=180), sample, 8)


def test_a_suppressor_that_counts_windows_keeps_its_kind_of_score(upright):
    @frozen
    class Count(slidebox.Suppressor):
        name = "count"

        def suppress(self, boxes, scores):
            return boxes[[scores.argmax()]], np.array([len(boxes) / 1e6])

    pipeline = evolve(upright.pipeline, suppressor=Count())
    found = evolve(upright, pipeline=pipeline, stages=()).detect(
        arrow_scene(51, 60).image, 0, turn=180
    )
    assert 1e-6 < found.scores[0] < 1e-2


def test_a_scan_over_angles_learns_from_turned_labels_and_is_saved(tmp_path):
    scanner = {"name": "turning", "scanner": {"name": "pyramid", "scale_step": 1.15}}
    second = {"name": "rescoring", "descriptor": "fhog", "classifier": "linear-svm"}
    fit(
        [arrow_scene(seed, 1 + 47.0 * seed) for seed in range(16)],
        scanner=scanner,
        stages=["box-regression", second | {"negatives": "survivors"}],
        training__jitter=6,
        training__augment={"lighting": 0.1},
    ).save(tmp_path / "a.slidebox")
    sample, detector = arrow_scene(50, 104), slidebox.load(tmp_path / "a.slidebox")
    assert_found(detector.detect(sample.image), sample, 5)


def test_a_run_on_turned_labels_writes_its_report(tmp_path):
    for seed in range(16):
        sample = arrow_scene(seed, 1 + 47.0 * seed)
        Image.fromarray(sample.image).save(tmp_path / f"{seed}.png")
        corners = " ".join(map(str, corners_of(sample.turned + 9 * (seed % 4 == 0)).ravel()))
        (tmp_path / f"{seed}.txt").write_text(f"{corners} arrow 0")
    spec = toy_spec(
        window={"size": [32, 48], "object": [24, 40]},
        scanner={"name": "turning", "scanner": {"name": "pyramid", "scale_step": 1.15}},
        data={"train": [{"path": str(tmp_path)}], "validation": 0.5},
        threshold={"rule": "cost", "miss_cost": 0.01},
        report={"extras": ["animation"]},
    )
    slidebox.run(spec, out=tmp_path / "out")
    assert "Best hits" in (tmp_path / "out/report.html").read_text()
    assert '"corners"' in (tmp_path / "out/detections.jsonl").read_text()


def test_the_angle_of_a_long_object_is_told_from_its_upright_box():
    samples, truth = (
        [],
        turned_boxes(np.full((12, 2), 60), np.array([20, 70]), np.arange(12) * 15 - 80),
    )
    for box in truth[:, None]:
        ImageDraw.Draw(image := Image.new("L", (120, 120))).polygon(
            corners_of(box).ravel().tolist(), 200
        )
        samples.append(Sample("", np.array(image), TURNED.bounds(box)))
    estimates = np.vstack([sample.turned for sample in along_edges(samples)])
    assert TURNED.overlap(estimates, truth).diagonal().min() > 0.8


@pytest.mark.parametrize("layout", ["table", "jsonl", "csv", "coco"])
def test_each_format_prints_the_angle(upright, layout, tmp_path):
    upright.save(model := tmp_path / "a.slidebox")
    Image.fromarray(image := arrow_scene(50, 40).image).save(file := tmp_path / "a.png")
    command = ["detect", str(model), str(file), "--turn", "60", "--format", layout]
    text = CliRunner().invoke(app, command).stdout
    angle = {
        "table": lambda: text.splitlines()[1].split()[-1],
        "jsonl": lambda: json.loads(text)["detections"][0]["angle"],
        "csv": lambda: next(csv.DictReader(io.StringIO(text)))["angle"],
        "coco": lambda: json.loads(text)["annotations"][0]["angle"],
    }[layout]()
    assert float(angle) == pytest.approx(upright.detect(image, turn=60).angles[0], abs=0.06)
    if layout in ("csv", "coco"):
        (saved := tmp_path / f"found.{'csv' if layout == 'csv' else 'json'}").write_text(text)
        (sample,), found = slidebox.read_labels(saved), upright.detect(image, turn=60)
        assert sample.boxes == pytest.approx(found.boxes, abs=0.02)
        assert sample.turned == pytest.approx(found.outlines, abs=0.05)
