import cv2
import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox import SlideboxError
from slidebox.boxes import centres
from toys import photo, toy_training

IMAGE = photo(240, 264)


def people():
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    return hog


def largest_difference(detector, hog, image):
    """Over every window at the image's own scale, padding included."""
    window, padding = detector.pipeline.window, detector.pipeline.scanner.padding
    boxes, scores = detector.scan(image, -np.inf, window.object[1], window.object[1])
    ours = dict(zip(map(tuple, centres(boxes) - np.divide(window.size, 2)), scores, strict=True))
    bgr = np.ascontiguousarray(image[..., ::-1]) if image.ndim == 3 else image
    corners, theirs = hog.detect(bgr, hitThreshold=-1e9, winStride=hog.blockStride, padding=padding)
    assert set(ours) == set(map(tuple, corners))
    return np.abs([ours[tuple(corner)] for corner in corners] - theirs).max()


@pytest.mark.parametrize("name", ["people.yml", "people.xml", "people.npy"])
def test_imported_scores_equal_opencvs(cli, tmp_path, name):
    if name.endswith("npy"):
        np.save(tmp_path / name, people().getDefaultPeopleDetector())
    else:
        people().save(str(tmp_path / name))
    assert cli("import", "opencv-hog", tmp_path / name, "-o", tmp_path / "model")[0] == 0
    detector = slidebox.load(tmp_path / "model")
    assert (detector.label, detector.pipeline.window.object) == ("person", (41, 100))
    assert largest_difference(detector, people(), IMAGE) < 0.01
    assert largest_difference(detector, people(), IMAGE[..., 1].copy()) < 0.01


def test_on_real_photos(data, tmp_path):
    people().save(str(tmp_path / "people.yml"))
    detector = slidebox.import_model("opencv-hog", tmp_path / "people.yml")
    for path in slidebox.images.list_images(data / "INRIAPerson" / "Test" / "pos")[::12]:
        assert largest_difference(detector, people(), slidebox.images.read_image(path)) < 0.01


@pytest.mark.parametrize("name", ["ours.yml", "ours.xml"])
@pytest.mark.parametrize("options", [{}, {"bins": 12, "signed": True, "gamma": "none", "block": 3}])
def test_exported_scores_equal_ours_and_come_back(cli, tmp_path, name, options):
    scanner = {"name": "pyramid", "border": "reflect", "padding": [4, 4]}
    detector = toy_training(
        descriptor={"name": "hog", **options}, scanner=scanner, reducer="pls"
    ).detector
    detector.save(tmp_path / "model")
    for _ in range(2):  # an earlier export may be replaced
        assert cli("export", "opencv-hog", tmp_path / "model", "-o", tmp_path / name)[0] == 0
    assert largest_difference(detector, cv2.HOGDescriptor(str(tmp_path / name)), IMAGE) < 0.01
    back = slidebox.import_model("opencv-hog", tmp_path / name)
    assert (back.pipeline.window, back.threshold) == (detector.pipeline.window, detector.threshold)
    np.testing.assert_array_equal(back.scorer.weights, detector.window_scorer.weights)


def test_what_opencv_cannot_do_is_refused(detector, tmp_path):
    pipeline = evolve(detector.pipeline, descriptor=evolve(detector.pipeline.descriptor, norm="l1"))
    with pytest.raises(SlideboxError, match="norm = l1"):
        slidebox.export_model("opencv-hog", evolve(detector, pipeline=pipeline), tmp_path / "a.yml")
    with pytest.raises(SlideboxError, match="several scans"):
        slidebox.export_model(
            "opencv-hog", slidebox.Ensemble.of([detector] * 2), tmp_path / "a.yml"
        )
    people().save(str(tmp_path / "theirs.yml"))
    with pytest.raises(SlideboxError, match="did not write"):
        slidebox.export_model("opencv-hog", detector, tmp_path / "theirs.yml")


def test_files_that_are_no_detector(tmp_path):
    cv2.HOGDescriptor().save(str(tmp_path / "untrained.yml"))
    np.save(tmp_path / "short.npy", np.zeros(100))
    (tmp_path / "text.xml").write_text("<a><b><c>hello</c></b></a>")
    (tmp_path / "empty.npy").touch()
    for path in tmp_path.iterdir():
        with pytest.raises(SlideboxError, match=path.name):
            slidebox.import_model("opencv-hog", path)
