import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from attrs import evolve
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


def test_detections_iterate_and_index(detector):
    found = detector.detect(IMAGE)
    assert [(one.box.tolist(), one.score, one.label) for one in found] == list(
        zip(found.boxes.tolist(), found.scores, found.labels, strict=True)
    )
    assert found[-1].score == found.scores[1]


@pytest.mark.parametrize(
    ("own", "asked", "side"),
    [
        ({"max_size": 30.0}, {"min_size": 60}, 64),
        ({"max_size": 30.0}, {"min_size": 84}, 86),
        ({"min_size": 60.0}, {"max_size": 40}, 30),
        ({}, {"max_size": 20}, 16),
        ({"scales": (1.0,)}, {"min_size": 60}, 64),
        ({"scales": (1.0,)}, {"min_size": 14}, 16),
    ],
)
def test_sizes_outside_the_models_range_are_searched(detector, own, asked, side):
    scanner = evolve(detector.pipeline.scanner, **own)
    narrow = evolve(detector, pipeline=evolve(detector.pipeline, scanner=scanner))
    sample = scene(103, [(6, 5, 6 + side, 5 + side)], (100, 96))
    assert iou(narrow.detect(sample.image, **asked).boxes[:1], sample.boxes).sum() > 0.6
