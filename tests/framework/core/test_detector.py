import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from slidebox import SlideboxError, iou
from toys import scene

BOXES = [(10, 12, 40, 42), (60, 30, 104, 74)]
IMAGE = scene(100, BOXES).image


def test_finds_each_object_once_best_first(detector):
    found = detector.detect(IMAGE)
    assert len(found) == 2
    assert (iou(np.array(BOXES, float), found.boxes).max(axis=1) > 0.7).all()
    assert found.scores[0] >= found.scores[1] >= detector.threshold > detector.score_floor
    assert list(found.labels) == ["target", "target"]


def test_a_path_a_pillow_image_and_an_array_agree(detector, tmp_path):
    Image.fromarray(IMAGE).save(path := tmp_path / "é b.PNG")
    expected = detector.detect(IMAGE).records()
    for image in (path, str(path), Image.open(path), np.dstack([IMAGE] * 3)):
        assert detector.detect(image).records() == expected


@pytest.mark.parametrize("size", [(1, 1), (31, 31), (5, 400), (400, 1)])
def test_too_small_an_image_gives_nothing(detector, size):
    assert detector.detect(np.zeros(size, np.uint8), threshold=-np.inf).boxes.shape == (0, 4)


@pytest.mark.parametrize(
    ("box", "size"),
    [((0, 0, 30, 30), (112, 96)), ((72, 56, 112, 96), (112, 96)), ((0, 0, 70, 70), (70, 70))],
)
def test_an_object_at_the_edge_or_filling_the_picture_is_found(detector, box, size):
    found = detector.detect(scene(101, [box], size).image)
    assert iou(np.array([box], float), found.boxes[:1])[0, 0] > 0.6


def test_a_smaller_min_size_finds_smaller_objects(detector):
    image = scene(102, [(50, 40, 64, 54)]).image
    assert not len(detector.detect(image))
    assert iou(detector.detect(image, min_size=12).boxes[:1], np.array([[50.0, 40, 64, 54]])) > 0.6


@pytest.mark.parametrize(
    "options",
    [{"min_size": 0}, {"min_size": 50, "max_size": 40}, {"threshold": np.nan}, {"threads": 0}],
)
def test_senseless_options_are_refused(detector, options):
    with pytest.raises(SlideboxError):
        detector.detect(IMAGE, **options)


def test_too_many_windows_are_refused_at_once(detector):
    with pytest.raises(SlideboxError, match="SLIDEBOX_MAX_WINDOWS"):
        detector.detect(IMAGE, min_size=0.001)


def test_eight_threads_share_one_detector(detector):
    images = [scene(seed).image for seed in range(32)]
    serial = [detector.detect(image, -1, threads=1).records() for image in images]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda image: detector.detect(image, -1).records(), images)) == serial


def test_a_detector_can_be_sent_to_another_process(detector):
    copy = pickle.loads(pickle.dumps(detector))
    assert copy.detect(IMAGE).records() == detector.detect(IMAGE).records()


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="no fork here")
def test_a_detector_works_after_a_fork(detector):
    expected = detector.detect(IMAGE, threads=2).records()
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(detector.detect, [IMAGE]).get(60).records() == expected
