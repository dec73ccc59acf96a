import csv
import io
import json
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from attrs import evolve
from PIL import Image

import slidebox
from slidebox import Detections, Rows, Sample, SlideboxError, boxes_around
from slidebox.boxes import centres
from slidebox.evaluation import Predictions
from slidebox_plugins.scanners.volumes.ablations import effort_with

ROOM = {"name": "generated-room", "instants": 12}
TABLES = {
    "window": {"size": [24, 24], "object": [18, 18]},
    "descriptor": {"name": "hog", "cell": 4},
    "scanner": {"name": "sliding-box", "volume": "sphere", "step": 0.1, "scale_step": 1.15},
    "classifier": {"name": "pooled-views"},  # which learns from the fewest examples
    "suppressor": {"name": "distance", "radius": 1.5},
    "training": {
        "random_negatives": 200,
        "rounds": 1,
        "per_round": 200,
        "negative_overlap": 0.1,
        "jitter": 3,
        "shift": 0.2,
    },
    "evaluation": {"protocols": ["moda", "per-view"]},
    "data": {
        "train": [{"format": ROOM, "split": "train"}],
        "test": [{"format": ROOM | {"instants": 3}, "split": "test"}],
    },
}
MODA = slidebox.structure("moda", slidebox.evaluation.Protocol)


@pytest.fixture(scope="module")
def room():
    data = slidebox.load_spec(TABLES).data
    return [slidebox.read_sources(sources, Path()) for sources in (data.train, data.test)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("room")
    return slidebox.run(TABLES, out=out, overrides={"scanner.focus.reach": 0.6}, jobs=1)


@pytest.fixture
def scene(room, tmp_path):
    """The test instants as files, with the first labelled by points in two views."""
    cameras, rows = room[1][0].image.rig.cameras, ["Frame;X;Y;Z;u1;v1;u3;v3"]
    for index, sample in enumerate(room[1]):
        for view, frame in enumerate(sample.image.images, 1):
            (tmp_path / f"frames/C{view}").mkdir(parents=True, exist_ok=True)
            Image.fromarray(frame).save(tmp_path / f"frames/C{view}/{index}.png")
        for point in centres(sample.boxes):
            marks = ["", "", "", *cameras[0].project(point), *cameras[2].project(point)]
            rows.append(";".join(map(str, [index, *(point if index else marks)])))
    (tmp_path / "labels.csv").write_text("\n".join(rows).replace(".", ","))
    (tmp_path / "calibration.toml").write_text(
        tomli_w.dumps({"camera": slidebox.components.unstructure(cameras)})
    )
    files = {"calibration": "calibration.toml", "table": "labels.csv", "size": [0.24] * 3}
    frames = [f"frames/C{view}" for view in range(1, 5)]
    (tmp_path / "scene.toml").write_text(tomli_w.dumps(files | {"frames": frames}))
    return tmp_path


def ap(detector, samples):
    found = [detector.detect(sample.image, detector.score_floor) for sample in samples]
    return MODA.measure(Predictions(samples, found)).metrics["ap"]


def test_a_run_finds_heads_and_reports_on_them(run):
    assert run.metrics["ap"] > 0.8
    page = (run.folder / "report.html").read_text()
    assert "could not be made" not in page and "synthetic" in page
    plots = {path.stem for path in (run.folder / "plots").iterdir()}
    assert plots >= {"instant-1", "occupancy-detected", "gain-per-camera", "focus"}
    assert plots >= {"errors-from-above", "moda-threshold"} and "it misses" in page


def test_the_focus_saves_boxes_and_keeps_recall(run, room):
    scanners = run.detector.pipeline.scanner.with_other_focus()
    whole, *focused = (effort_with(each, run.detector, room[1], MODA, 1) for each in scanners)
    assert any(e.boxes < whole.boxes / 10 and e.recall >= whole.recall > 0.5 for e in focused)


@pytest.mark.parametrize(
    "classifier",
    [
        {"name": "view-ensemble"},
        {"name": "view-ensemble", "strategy": "one-vs-all"},
        {"name": "best-shift"},
        {"name": "pooled-views", "reducer": {"name": "pls", "components": 4}},
    ],
    ids=str,
)
def test_ensembles_learn_and_score_rows_as_they_scan(classifier, room, tmp_path):
    spec = slidebox.load_spec(TABLES, {"classifier": classifier})
    trained = slidebox.fit(spec, room[0], jobs=1)
    assert np.isfinite(trained.examples.poses[trained.examples.positive]).all()
    trained.detector.save(tmp_path / "model")
    detector, views = slidebox.load(tmp_path / "model"), room[1][0].image
    boxes, scores = (each[::37] for each in detector.scan(views, -np.inf))
    assert trained.detector.score_boxes(views, boxes) == pytest.approx(scores, abs=0.01)
    assert ap(detector, room[1]) > 0.7
    if classifier["name"] == "best-shift":
        rows = detector.pipeline.open(views).rows(boxes)
        turned = np.roll(rows, rows.shape[1] // 4, axis=1)
        assert detector.scorer.score(Rows(turned)) == pytest.approx(scores, abs=0.01)


def test_a_view_that_does_not_see_a_volume_is_zeros(run, room):
    behind_the_first = boxes_around(np.array([[2.3, 2.3, 1.5]]), np.full(3, 0.24))
    rows = run.detector.pipeline.open(room[1][0].image).rows(behind_the_first)
    assert rows.reshape(4, -1).any(axis=1)[[0, 2]].tolist() == [False, True]


def test_frames_of_another_size(run, room):
    sample = room[1][0]
    frames = [Image.fromarray(frame).resize((480, 360)) for frame in sample.image.images]
    assert MODA.match(sample, run.detector.detect(frames, -1)[:1]).hits.tolist() == [True]


@pytest.mark.parametrize("method", [[], ["--pool", "mean"]])
def test_a_2d_model_is_lifted(run, room, scene, cli, method):
    run.detector.pipeline.scanner.site.finder.save(scene / "flat")
    where = "--region -1.2 -1.2 1.1 1.2 1.2 1.8 --size .24 .24 .24 --volume sphere --step .08"
    files = scene / "flat", scene / "calibration.toml", "-o", scene / "lifted"
    assert cli("lift", *files, *where.split(), *method)[0] == 0
    assert ap(slidebox.load(scene / "lifted"), room[1]) > 0.7


def test_a_model_keeps_its_fisheyes(run, room, tmp_path):
    cameras = tuple(evolve(camera, fisheye=True) for camera in room[1][0].image.rig.cameras)
    flat = run.detector.pipeline.scanner.site.finder
    slidebox.lift(flat, cameras, [-1, -1, 0, 1, 1, 2], [0.5, 0.5, 1.8]).save(tmp_path / "model")
    assert slidebox.load(tmp_path / "model").geometry.rig.cameras == cameras


@pytest.mark.parametrize("size_is_known", [True, False])
@pytest.mark.parametrize(
    ("region", "size", "cause"),
    [
        ([-2000, -2000, 0, 2000, 2000, 1800], [500, 500, 1800], "object is 1800 across.*units"),
        ([-200, -200, 0, 200, 200, 180], [24, 24, 24], "object is 24 across.*units"),
        ([-2000, -2000, 0, 2000, 2000, 1800], [0.5, 0.5, 1.8], "region is 4000 across.*units"),
        ([-0.002, -0.002, 1, 0.002, 0.002, 1.002], [0.0005, 0.0005, 0.0018], "under 4 pixels"),
        ([0, 0, 50, 1, 1, 52], [0.5, 0.5, 1.8], "behind them all"),
        ([0, 0, -50, 1, 1, -48], [0.5, 0.5, 1.8], "outside every frame"),
    ],
)
def test_lift_refuses_a_region_that_cannot_be_meant(run, room, region, size, cause, size_is_known):
    cameras = [c if size_is_known else evolve(c, size=None) for c in room[1][0].image.rig.cameras]
    with pytest.raises(SlideboxError, match=cause):
        slidebox.lift(run.detector.pipeline.scanner.site.finder, cameras, region, size)


@pytest.mark.parametrize("height", [0, 0.5])
def test_a_small_stereo_pair_may_watch_a_large_region(run, height):
    left = slidebox.multiview.Camera(
        matrix=[[500, 0, 320], [0, 500, 240], [0, 0, 1]],
        rotation=[[1, 0, 0], [0, 0, -1], [0, 1, 0]],
        translation=[0, height, 0],
    )
    cameras = [left, evolve(left, translation=[-0.06, height, 0])]
    flat = run.detector.pipeline.scanner.site.finder
    lifted = slidebox.lift(flat, cameras, [-10, 2, -1, 10, 30, 1], [0.5, 0.5, 1.8])
    assert len(lifted.geometry.rig.cameras) == 2


def test_mistakes_are_named(run, room):
    views = room[1][0].image
    moved = [evolve(camera, translation=(0, 0, 9)) for camera in views.rig.cameras]
    for image, message in [
        (views.images[:3], "4 cameras.*got 3"),
        (views.images[0], "4 cameras.*got 1"),
        ([*views.images[:2], None, views.images[3]], "View 3 is missing"),
        (evolve(views, rig=slidebox.multiview.Rig(tuple(moved))), "other cameras"),
    ]:
        with pytest.raises(SlideboxError, match=message):
            run.detector.detect(image)
    for change, message in [
        ({"scanner.region": [[0, 0, 50], [1, 1, 51]]}, "No camera sees the region"),
        ({"scanner.step": 1e-4}, "SLIDEBOX_MAX_GRID_POINTS"),
        ({"scanner.views": [1, 5]}, "camera 5"),
    ]:
        with pytest.raises(SlideboxError, match=message):
            slidebox.fit(slidebox.load_spec(TABLES, change), room[0], jobs=1)


def test_detect_and_evaluate_agree_with_the_run(run, scene, cli):
    model = run.folder / "model.slidebox"
    status, out, _ = cli(
        "detect", model, scene / "frames", "--format", "jsonl", "--draw", scene / "d"
    )
    assert status == 0 and len(list((scene / "d").glob("*.png"))) == 3
    (scene / "found.jsonl").write_text(out)
    for subject in (model, scene / "found.jsonl"):
        assert slidebox.evaluate(subject, scene)["moda"] == pytest.approx(run.metrics["moda"])
    (scene / "frames/C2/1.png").unlink()
    status, out, errors = cli("detect", model, scene / "frames", "--format", "csv")
    assert status == 1 and "View 2" in errors
    assert "z2" in next(csv.DictReader(io.StringIO(out)))


def test_a_table_gives_positions_and_check_lists_its_problems(room, scene, cli):
    samples = slidebox.read_sources([slidebox.Source()], scene)
    for read, made in zip(samples, room[1], strict=True):
        assert read.boxes == pytest.approx(made.boxes, abs=1e-6)
    with (scene / "labels.csv").open("a") as table:
        table.write("\n1;x;2;3\n1;0;0;99\n2;;;;10;10\n7")
    status, out, _ = cli("check", scene, "--draw", scene / "drawn")
    assert status == 1 and "Problems: 4" in out
    assert all(part in out for part in ("'x' is not", "no camera sees", "two views", "View 1"))
    assert len(list((scene / "drawn").glob("*.jpg"))) == 3


def test_the_wildtrack_layout(scene):
    (scene / "frames").rename(scene / "Image_subsets")
    (scene / "annotations_positions").mkdir()
    for frame, position in enumerate([1, 6, 99]):
        people = json.dumps([{"personID": 7, "positionID": position}])
        (scene / f"annotations_positions/{frame}.json").write_text(people)
    ground = {"cells": [5, 4], "first": [-1, -1], "pitch": 0.5, "metre": 1}
    reader = slidebox.structure({"name": "wildtrack", "ground": ground}, slidebox.DataFormat)
    first, second, third = reader.read(scene, None, problems := [])
    assert second.boxes.tolist() == [[-0.75, -0.75, 0, -0.25, -0.25, 1.8]]
    assert first.headings == pytest.approx([np.pi / 2])
    assert not len(third.boxes) and "99 is off the grid" in problems[0]


def test_moda_matches_optimally():
    def people(*places):
        return boxes_around(np.array([[x, 0, 900] for x in places]), np.array([500, 500, 1800]))

    # Best first, 300 would take the person at 400, and leave none for 800.
    found = Detections(people(300, 800, 3000), [3, 2, 1], ["a"] * 3)
    figures = MODA.measure(
        Predictions([Sample("a", None, people(0, 400, 6000, 9000))], [found])
    ).metrics
    assert figures == pytest.approx({"moda": (2 - 1) / 4, "modp": 1 - 0.7, "ap": 1 / 4})


@pytest.mark.parametrize(("inclusive", "moda"), [(True, 1), (False, -1)])
def test_a_distance_of_exactly_the_radius(inclusive, moda):
    label, found = (
        boxes_around(np.array([[x, 0, 0.9]]), np.array([0.5, 0.5, 1.8])) for x in (0.2, 0.7)
    )
    predictions = Predictions([Sample("a", None, label)], [Detections(found, [1], ["a"])])
    assert evolve(MODA, inclusive=inclusive).measure(predictions).metrics["moda"] == moda


def test_per_view_ap_forgives_an_error_of_depth_in_that_view_only(room):
    sample = evolve(room[1][0], boxes=room[1][0].boxes[:1], labels=["a"], ignored=[False])
    ray = centres(sample.boxes) - sample.image.rig.cameras[0].centre
    found = Detections(sample.boxes + np.tile(0.1 * ray, 2), [1], ["a"])
    protocol = slidebox.structure("per-view", slidebox.evaluation.Protocol)
    figures = protocol.measure(Predictions([sample], [found])).metrics
    assert (figures["ap_view_1"], figures["ap_view_2"]) == (1, 0)


def test_terrace(data):
    for split, counts in (("train", (98, 458)), ("test", (95, 565))):
        found = slidebox.check(data / "terrace", split, jobs=1)
        assert (found.images, found.objects["person"], found.problems) == (*counts, [])
