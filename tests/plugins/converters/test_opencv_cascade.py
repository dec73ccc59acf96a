import re
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
import skimage.data
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import slidebox
from cascades import FACES, SHIPPED, lbp_faces, random_cascade
from slidebox import Lattice, Rows, SlideboxError, Suppressor, structure
from slidebox_plugins.scanners import opencv_pyramid

GREY = cv2.resize(skimage.data.astronaut()[:300, 60:400, 1], (227, 201))


def imported(tmp_path, text):
    (path := tmp_path / "cascade.xml").write_text(text)
    return slidebox.import_model("opencv-cascade", path)


def as_rectangles(boxes):
    return np.rint(
        np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]]).astype(np.float32)
    ).astype(int)


def require_opencvs_windows(detector, path, image):
    theirs = np.reshape(cv2.CascadeClassifier(str(path)).detectMultiScale(image, 1.1, 0), (-1, 4))
    ours = as_rectangles(detector.scan(image, detector.cut)[0])
    ours[:, 2:] = np.minimum(ours[:, 2:], image.shape[::-1] - ours[:, :2])
    assert sorted(ours.tolist()) == sorted(theirs.tolist())
    return len(ours)


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.stem)
def test_a_shipped_cascade_passes_the_windows_that_it_does_in_opencv(path, tmp_path):
    # Its first stages alone, since few cascades find anything in one photo.
    tree = ElementTree.parse(path)
    del tree.find("*/stages")[5:]
    tree.write(short := tmp_path / "short.xml")
    short.write_text('<?xml version="1.0"?>\n' + short.read_text())
    assert require_opencvs_windows(slidebox.import_model("opencv-cascade", short), short, GREY)


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
@pytest.mark.parametrize("shape", [(12, 15), (13, 47), (61, 16), (90, 79)])
def test_so_do_trees_at_any_size(kind, shape, tmp_path, monkeypatch):
    monkeypatch.setattr(opencv_pyramid, "BAND", 1)
    image = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    detector = imported(tmp_path, random_cascade(kind))
    count = require_opencvs_windows(detector, tmp_path / "cascade.xml", image)
    assert count > 20 or shape != (90, 79)


@pytest.mark.parametrize("lbp", [False, True])
def test_the_saved_model_gives_opencvs_boxes_and_counts(lbp, cli, tmp_path):
    path = lbp_faces(tmp_path) if lbp else FACES
    assert cli("import", "opencv-cascade", path, "-o", tmp_path / "m", "--label", "face")[0] == 0
    found = slidebox.load(tmp_path / "m").detect(GREY)
    boxes, counts = cv2.CascadeClassifier(str(path)).detectMultiScale2(GREY)
    ours = np.column_stack([as_rectangles(found.boxes), found.scores])
    assert sorted(ours.tolist()) == sorted(np.column_stack([boxes, counts]).tolist())
    assert set(found.labels) == {"face"}


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
@pytest.mark.parametrize("stride", [1, 2, 3, 16])
def test_loose_windows_score_as_they_do_in_a_scan(kind, stride, tmp_path):
    detector = imported(tmp_path, random_cascade(kind))
    lattice = Lattice(detector.pipeline.window, stride, 21, 19)
    image = np.random.default_rng(1).integers(0, 256, (1, *lattice.extent()[::-1]), np.uint8)
    features = detector.pipeline.descriptor.describe(image, lattice)
    scores = evolve(detector.scorer, skip=False).score(features)
    assert np.isfinite(scores).any()
    assert np.array_equal(detector.scorer.score(Rows(features.matrix())), scores)


@given(st.integers(0, 999), st.integers(1, 4))
def test_grouping_equals_opencvs(seed, neighbours):
    rng = np.random.default_rng(seed)
    crowds = np.column_stack([rng.integers(0, 90, (12, 2)), rng.integers(10, 90, (12, 2))])
    rectangles = rng.choice(crowds, 60) + rng.integers(-3, 4, (60, 4))
    theirs, counts = cv2.groupRectangles(rectangles.tolist(), neighbours, 0.2)
    table = {"name": "neighbours", "least": neighbours + 1, "score": "count", "whole_pixels": True}
    boxes = np.hstack([rectangles[:, :2], rectangles[:, :2] + rectangles[:, 2:]]).astype(float)
    ours, scores = structure(table, Suppressor).suppress(boxes, np.zeros(60))
    wanted = np.column_stack([np.reshape(theirs, (-1, 4)), np.ravel(counts)])
    assert sorted(np.column_stack([as_rectangles(ours), scores]).tolist()) == sorted(
        wanted.tolist()
    )


@pytest.mark.parametrize(
    ("kind", "old", "new", "cause"),
    [
        ("HAAR", "</opencv_storage>", "", "no element found"),
        ("HAAR", "HAAR", "HOG", "only HAAR and LBP"),
        ("HAAR", "<width>15", "<width>8", "outside the window"),
        ("HAAR", "<width>15", "<width>99999999999", "out of bounds"),
        ("HAAR", "<height>12</height><width>15", "<height>999</height><width>999", "at most"),
        ("HAAR", r"<rects><_>\d+", "<rects><_>-1", "outside the window"),
        ("HAAR", r"<rects><_>\d+", "<rects><_>2147483647", "outside the window"),
        ("HAAR", "<rects>", "<rects>" + "<_>0 0 1 1 1</_>" * 2, "one to three rectangles"),
        ("HAAR", "<internalNodes>1 2 0", "<internalNodes>1 2 999", "not there"),
        ("HAAR", "<internalNodes>1 2 0", "<internalNodes>1 2 -1", "not there"),
        ("HAAR", "<internalNodes>1 2", "<internalNodes>-9 2", "not there"),
        ("HAAR", "<internalNodes>1 2", "<internalNodes>7 2", "not a later node"),
        ("HAAR", " 0 -1 1 ", " 1 -1 1 ", "not a later node"),
        ("HAAR", "<stageThreshold>0.25", "<stageThreshold>nan", "not finite"),
        ("HAAR", r"<leafValues>\S+", "<leafValues>1e99", "not finite"),
        ("HAAR", "(?s)<stages>.*</stages>", "<stages/>", "no trees"),
        ("HAAR", "(?s)<weakClassifiers>.*?</weakClassifiers>", "<weakClassifiers/>", "needs trees"),
        ("LBP", r"<rect>[^<]*", "<rect>0 0 6 1", "outside the window"),
        ("LBP", "<internalNodes>1 2", "<internalNodes>1", "11 numbers"),
    ],
)
def test_a_damaged_file_is_refused_with_the_cause(kind, old, new, cause, tmp_path):
    with pytest.raises(SlideboxError, match=f"cascade.xml.*{cause}"):
        imported(tmp_path, re.sub(old, new, random_cascade(kind), count=1))


@pytest.mark.parametrize("kind", ["HAAR", "LBP"])
def test_a_models_arrays_are_checked_too(kind, tmp_path):
    detector = imported(tmp_path, random_cascade(kind))
    arrays, restore = detector.scorer.arrays(), detector.pipeline.classifier.restore
    damages = [{name: array[:-1]} for name, array in arrays.items()]
    for name in ("size", "stage_ends", "links", "rectangles"):
        damages += [{name: arrays[name] + np.int32(shift)} for shift in (-5, 5000)]
    for damage in damages:
        with pytest.raises(SlideboxError):
            restore(arrays | damage, 15 * 12)
    turned = evolve(detector.pipeline, window=slidebox.Window((12, 15)))
    with pytest.raises(SlideboxError, match="needs a window of"):
        evolve(detector, pipeline=turned).detect(GREY)


def test_it_is_neither_exported_nor_trained(tmp_path):
    detector = imported(tmp_path, random_cascade("LBP"))
    with pytest.raises(SlideboxError, match="not exported"):
        slidebox.export_model("opencv-cascade", detector, tmp_path / "out.xml")
    with pytest.raises(SlideboxError, match="import opencv-cascade"):
        slidebox.load_spec({"window": {"size": [32, 32]}, "classifier": "viola-jones"})
