"""The calls that an application needs around a detection."""

import csv
import io
import json
from importlib.metadata import version

import av
import numpy as np
import pytest
import skimage.data
from attrs import evolve
from PIL import Image, ImageDraw
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import slidebox
from slidebox import Detections, Ensemble, SlideboxError, iou
from slidebox.boxes import TURNED
from slidebox.commands.label_folder import write_label_folder
from slidebox.commands.search import Searched
from slidebox.images import PixelRange
from toys import scene

BOXES = [(8, 10, 44, 46), (110, 40, 146, 76)]
TWO = scene(100, BOXES, (160, 96)).image


def saved(path, pixels=TWO):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def video(path, count=3):
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 4)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 160, 96, "gray"
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.roll(TWO, 5 * number, axis=0), "gray")
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def test_version(cli):
    assert cli("--version")[:2] == (0, f"slidebox {version('slidebox')}\n")


def test_bgr_swaps_arrays_alone():
    face, rgb = slidebox.load("face"), skimage.data.astronaut()[:200, 130:330]
    wanted, bgr = face.detect(rgb).records(), rgb[..., ::-1].copy()
    assert wanted and face.detect(bgr).records() != wanted
    for image in (bgr, np.dstack([bgr, 255 + 0 * bgr[..., 0]]), Image.fromarray(rgb)):
        assert face.detect(image, bgr=True).records() == wanted
    assert np.array_equal(bgr, rgb[..., ::-1])


@pytest.mark.parametrize("turn", [None, 20])
@pytest.mark.parametrize("joined", [False, True])
def test_a_region_is_searched_as_an_image_of_its_own(detector, turn, joined):
    detector = Ensemble.of([detector]) if joined else detector
    found = detector.detect(TWO, turn=turn, region=(90.5, 20, 999, 96))
    alone = detector.detect(TWO[20:, 90:], turn=turn)
    assert len(found) == 1 and iou(found.boxes, np.array(BOXES[1:])) > 0.5
    np.testing.assert_allclose(found.boxes, alone.boxes + np.array([90, 20, 90, 20]))
    assert turn is None or found.angles == alone.angles


def test_a_region_is_read_once_by_the_models_range(detector):
    deep = evolve(detector, pixel_range=PixelRange(1000, 1255))
    found = deep.detect(TWO.astype(np.uint16) + 1000, region=(-5, 0, 80, 96))
    assert found.records() == detector.detect(TWO[:, :80]).records() != []


@pytest.mark.parametrize(
    "region", [(5, 5, 5, 9), (0, 0, 9), (0, 0, np.nan, 9), (160, 0, 200, 9), "0,0,9,9", ((0, 0), 9)]
)
def test_a_bad_region_is_refused(detector, region):
    with pytest.raises(SlideboxError, match="region"):
        detector.detect(TWO, region=region)


@pytest.mark.parametrize("turn", [(), ("--turn", "10")])
def test_region_and_clip_on_the_command_line(cli, tmp_path, turn):
    path = saved(tmp_path / "a.png", skimage.data.astronaut()[:200, 186:])
    words = "detect", "face", path, "--format", "jsonl", "--region", "0", "0", "150", "200", *turn
    (plain, *_), (clipped, *_) = (
        json.loads(cli(*words, *more)[1])["detections"] for more in ((), ["--clip"])
    )
    assert plain["box"][0] < 0 and clipped == plain | {"box": [0, *plain["box"][1:]]}


def test_crops_are_never_empty():
    boxes = [[-9, -9, 5.5, 4], [150, 90, 170, 99], [-30, 200, -20, 210], [3.2, 3.2, 3.4, 3.4]]
    crops = Detections(boxes, [1] * 4, ["a"] * 4).crops(TWO)
    for crop, wanted in zip(
        crops, (TWO[:4, :6], TWO[90:, 150:], TWO[-1:, :1], TWO[3:4, 3:4]), strict=True
    ):
        assert np.array_equal(crop, wanted)


def test_a_turned_crop_is_upright():
    image = np.random.default_rng(0).integers(0, 256, (40, 50, 3), np.uint8)
    inside, outside = Detections(
        [[10, 10, 30, 20, 90], [-9, -9, -1, -3, 30]], [2, 1], ["a", "a"]
    ).crops(image)
    assert np.array_equal(np.rot90(inside), image[5:25, 15:25]) and outside.shape == (6, 8, 3)


def test_frames_have_a_number_and_a_time(cli, model, tmp_path):
    inputs = saved(tmp_path / "a.png"), video(tmp_path / "b#1.mkv")
    lines = map(json.loads, cli("detect", model, *inputs, "--format", "jsonl")[1].splitlines())
    times = [(line.get("frame"), line.get("seconds")) for line in lines]
    assert times == [(None, None), (0, 0), (1, 0.25), (2, 0.5)]
    table = cli("detect", model, tmp_path, "--format", "csv")[1]
    times = {(row["frame"], row["seconds"]) for row in csv.DictReader(io.StringIO(table))}
    assert times == {("", ""), ("0", "0.0"), ("1", "0.25"), ("2", "0.5")}
    assert "frame" not in cli("detect", model, inputs[0], "--format", "csv")[1].split()[0]
    (tmp_path / "found.csv").write_text(table)
    assert [len(sample.boxes) for sample in slidebox.read_labels(tmp_path / "found.csv")] == [2] * 4


def test_counts_by_class(cli, detector, tmp_path):
    assert Detections(np.ones((3, 4)), [3, 2, 1], list("abb")).counts() == {"b": 2, "a": 1}
    Ensemble.of([detector, evolve(detector, label="other")]).save(tmp_path / "model")
    out = cli("detect", tmp_path / "model", saved(tmp_path / "a.png"))[1]
    assert "4 found (" in out and "2 other" in out


def test_one_class_of_an_ensemble_keeps_the_range(detector):
    both = Ensemble.of([detector, evolve(detector, label="other")])
    assert evolve(both, pixel_range=PixelRange(3, 9)).only("other").pixel_range == PixelRange(3, 9)
    with pytest.raises(SlideboxError, match="no class 'others'"):
        both.only("others")


def test_drawings_stay_out_of_a_folder_of_labels(cli, model, tmp_path):
    image, out = saved(tmp_path / "a.png"), tmp_path / "new"
    error = cli("detect", model, image, "--format", "voc", "-o", out, "--draw", out / "drawn")[2]
    assert "--draw a folder outside" in error and not out.exists()


def test_a_class_keeps_its_colour():
    classes = [f"class {number}" for number in range(20)]

    def colour(label):
        drawn = Detections([[5, 30, 60, 80]], [1], [label]).draw(0 * TWO, classes)
        return drawn.getpixel((5, 60))

    assert len(set(map(colour, classes))) == 20


@pytest.mark.parametrize("box", [[60, 30, 90, 70], [140, -5, 170, 30], [60, 30, 90, 70, 45]])
def test_captions_do_not_collide(box, monkeypatch):
    places = []
    monkeypatch.setattr(
        ImageDraw.ImageDraw,
        "text",
        lambda pen, at, text, _, font, **more: places.append(pen.textbbox(at, text, font)),
    )
    Detections([box] * 3, [3, 2, 1], ["Jug", "gap", "bag"]).draw(TWO)
    assert np.array_equal(iou(*[np.array(places, float)] * 2) > 0, np.eye(3))
    assert np.min(places) >= 0 and (np.max(places, axis=0)[2:] <= (160, 96)).all()


@pytest.mark.parametrize("layout", ["yolo", "voc"])
def test_written_labels_are_read_back(cli, model, detector, tmp_path, layout):
    saved(tmp_path / "in" / "one" / "classes.png")
    saved(tmp_path / "in" / "two" / "Classes.bmp", TWO[:, 11:])
    saved(tmp_path / "in" / "<é> empty.png", 0 * TWO)
    video(tmp_path / "in" / "clip.mkv", 2)
    words = "detect", model, tmp_path / "in", "--format", layout, "-o", tmp_path / "set"
    assert cli(*words)[0] == 0
    samples = slidebox.read_labels(tmp_path / "set")
    assert sorted(len(sample.boxes) for sample in samples) == [0, 2, 2, 2, 2]
    for sample in samples:
        found = detector.detect(sample.image)
        assert list(sample.labels) == list(found.labels) and (sample.boxes >= -1e-3).all()
        assert (iou(sample.boxes, found.boxes).max(axis=1, initial=0) > 0.7).all()
    status, _, errors = cli(*words)
    assert status == 1 and "new or empty folder" in errors


@pytest.mark.parametrize("yolo", [True, False])
def test_turned_labels_are_read_back(tmp_path, yolo):
    found = Detections([[30, 30, 80, 50, 25], [100, 30, 140, 50, -70]], [2, 1], ["no", "<b>: é"])
    searched = Searched(str(saved(tmp_path / "a.png")), size=(160, 96))
    write_label_folder([(searched, found)], tmp_path / "set", yolo, ("<b>: é", "no"), True)
    (sample,) = slidebox.read_labels(tmp_path / "set")
    assert list(sample.labels) == list(found.labels)
    assert (np.diag(TURNED.overlap(sample.outlines, found.outlines)) > 0.99).all()


@pytest.mark.parametrize("turn", [(), ("--turn", "10")])
def test_coco_results_have_the_ids_of_the_ground_truth(cli, model, tmp_path, turn):
    pictures = {71: ("a/x.png", TWO, BOXES), 5: ("b/x.png", 0 * TWO, BOXES[:1])}
    truth = {"info": {}, "images": [], "annotations": []}
    truth["categories"] = [{"id": 9, "name": "target"}, {"id": 0, "name": "target"}]
    for key, (name, pixels, boxes) in pictures.items():
        saved(tmp_path / "photos" / name, pixels)
        truth["images"].append({"id": key, "file_name": name, "width": 160, "height": 96})
        for x, y, *_ in boxes:
            entry = {"image_id": key, "category_id": 9, "bbox": [x, y, 36, 36], "iscrowd": 0}
            truth["annotations"].append(entry | {"id": len(truth["annotations"]) + 1, "area": 1296})
    (labels := tmp_path / "truth.json").write_text(json.dumps(truth))
    words = "detect", model, tmp_path / "photos", "--format", "coco-results", *turn
    assert "--ground-truth" in cli(*words)[2]
    status, out, _ = cli(*words, "--ground-truth", labels)
    assert (
        status == 0
        and [(r["image_id"], r["category_id"]) for r in json.loads(out)] == [(71, 9)] * 2
    )
    (results := tmp_path / "results.json").write_text(out)

    theirs = COCOeval(known := COCO(labels), known.loadRes(str(results)), "bbox")
    theirs.evaluate(), theirs.accumulate(), theirs.summarize()
    ours = slidebox.evaluate(results, labels, protocols=["coco"])
    assert ours["coco_ap50"] == pytest.approx(theirs.stats[1]) and 0.6 < theirs.stats[1] < 0.7

    saved(tmp_path / "photos" / "c" / "x.png")
    status, again, errors = cli(*words, "--ground-truth", labels)
    assert status == 1 and "not at all" in errors and again.endswith(out)
    results.write_text(out.replace("71", "72", 1))
    with pytest.raises(SlideboxError, match="no image_id 72"):
        slidebox.evaluate(results, labels)
