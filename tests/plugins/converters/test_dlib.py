"""Against a detector that dlib trained on drawings. Run this file to make that and its results."""

import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw

import slidebox
from slidebox import SlideboxError, Suppressor, iou, structure

TRAINED = Path(__file__).parents[2] / "fixtures" / "dlib.svm"
RESULTS = TRAINED.with_suffix(".json")
LOW = -0.3


def drawing(seed, height, left=None):
    """A wide flag with no symmetry, so that any mix-up of axes or channels shows."""
    rng = np.random.default_rng(seed)
    image = Image.fromarray(rng.integers(90, 130, (160, 200, 3), np.uint8))
    x, y, width = left or int(rng.integers(20, 70)), int(rng.integers(20, 60)), height * 3 // 2
    ImageDraw.Draw(image).polygon([x, y, x + width, y + height // 3, x + 9, y + height], "yellow")
    return np.array(image), (x, y, x + width, y + height)


def images():
    """The first two are so low that dlib searches them at their own scale alone."""
    strips = [drawing(50, 32)[0][16:88].copy(), drawing(51, 30, left=-1)[0][24:96].copy()]
    return [*strips, drawing(52, 47)[0], drawing(53, 66)[0]]


def test_it_finds_what_dlib_found(cli, tmp_path):
    assert cli("import", "dlib", TRAINED, "-o", tmp_path / "model", "--label", "flag")[0] == 0
    detector, differences = slidebox.load(tmp_path / "model"), []
    for image, (boxes, scores) in zip(images(), json.loads(RESULTS.read_text()), strict=True):
        found = detector.detect(image, LOW, max_size=25 if len(image) < 77 else None)
        assert list(found.labels) == ["flag"] * len(boxes) != []
        assert (iou(found.boxes, np.array(boxes, float)).max(axis=1) > 0.5).all()
        differences.append(abs(found.scores[0] - scores[0]))
    # dlib makes each further level from the one before, which blurs it more.
    assert max(differences[:2]) < 0.01 and max(differences) < 0.4


def test_the_doublings_that_python_saves_are_followed(tmp_path):
    (tmp_path / "doubled.svm").write_bytes(TRAINED.read_bytes()[:-2] + bytes([1, 1]))
    small, box = drawing(54, 17)
    found = slidebox.import_model("dlib", tmp_path / "doubled.svm").detect(small, 0.3)
    assert len(found) == 1 and iou(found.boxes, np.array([box], float)) > 0.6
    (tmp_path / "bare.svm").write_bytes(TRAINED.read_bytes()[:-4])  # as C++ saves it
    assert len(slidebox.import_model("dlib", tmp_path / "bare.svm").detect(small, 0.3)) == 0


def test_dlibs_own_five_filters_find_the_same_faces(data, tmp_path):
    theirs = pytest.importorskip("dlib").get_frontal_face_detector()
    theirs.save(str(tmp_path / "faces.svm"))
    image = slidebox.images.read_image(data / "dlib-faces" / "2008_002506.jpg").copy()
    found = slidebox.import_model("dlib", tmp_path / "faces.svm").detect(image)
    assert (
        len(found) == 3 and (iou(np.array(corners(theirs(image))), found.boxes).max(1) > 0.7).all()
    )


def test_a_damaged_file_is_refused_or_harmless(tmp_path):
    content, path = TRAINED.read_bytes(), tmp_path / "bad.svm"
    for bad, cause in [
        (b"", "cut short"),
        (content[:999], "cut short"),
        (b"<xml>", "another kind"),
    ]:
        path.write_bytes(bad)
        with pytest.raises(SlideboxError, match=f"bad.svm.*{cause}"):
            slidebox.import_model("dlib", path)
    for at, value in np.ndindex(70, 3):
        path.write_bytes(content[:at] + bytes([(0, 0x81, 0xFF)[value]]) + content[at + 1 :])
        try:
            detector = slidebox.import_model("dlib", path)
        except SlideboxError:
            continue
        assert len(detector.scorer.weights) == detector.pipeline.feature_count
        assert np.isfinite(detector.scorer.weights).all()


@pytest.mark.parametrize(
    ("overlap", "covered", "left"), [(0.11, 1, 1), (0.12, 1, 2), (1, 0.24, 1), (1, 0.26, 2)]
)
def test_overlap_is_of_the_box_around_both(overlap, covered, left):
    boxes = np.array([[0, 0, 2, 2], [1, 1, 3, 3.0]])  # they share 1/9 of that, and 1/4 of each
    hull = structure({"name": "hull", "overlap": overlap, "covered": covered}, Suppressor)
    assert len(hull.suppress(boxes, np.array([2, 1.0]))[0]) == left


def corners(rectangles):
    return [[r.left(), r.top(), r.right() + 1, r.bottom() + 1] for r in rectangles]


if __name__ == "__main__":
    import dlib

    options = dlib.simple_object_detector_training_options()
    options.detection_window_size, options.C = 32 * 48, 5
    pictures, boxes = zip(*(drawing(seed, 32 + 2 * seed) for seed in range(16)), strict=True)
    marks = [[dlib.rectangle(*box)] for box in boxes]
    dlib.train_simple_object_detector(list(pictures), marks, options).save(str(TRAINED))
    runs = [dlib.fhog_object_detector(str(TRAINED)).run(image, 0, LOW) for image in images()]
    RESULTS.write_text(json.dumps([[corners(run[0]), list(run[1])] for run in runs]) + "\n")
