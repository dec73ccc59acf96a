import numpy as np
import pytest
from attrs import evolve
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import slidebox
from slidebox import Detections, Sample, boxes_around
from slidebox.boxes import sizes, volumes
from slidebox.evaluation import Predictions
from slidebox_plugins.protocols.coco import Coco
from slidebox_plugins.protocols.miss_rate import MissRate
from slidebox_plugins.protocols.per_window import PerWindow
from slidebox_plugins.protocols.voc import Voc
from slidebox_plugins.protocols.windows import SingleWindows
from toys import scene

A, B, NOWHERE = (0, 0, 41, 100), (100, 0, 141, 100), (500, 0, 541, 100)


def predictions_of(truth, boxes, ignored=None, empty_images=0):
    """The boxes are best first."""
    sample = Sample("a", None, truth, ignored=ignored or [False] * len(truth))
    found = Detections(np.reshape(boxes, (-1, 4)), -np.arange(len(boxes)), [""] * len(boxes))
    return Predictions(
        [sample] + [Sample("b", None)] * empty_images, [found] + [found[:0]] * empty_images
    )


def test_voc_by_hand():
    assert Voc().measure(predictions_of([A, B], [A, NOWHERE, B])).metrics["ap"] == pytest.approx(
        5 / 6
    )
    assert Voc().measure(predictions_of([A, B], [])).metrics["ap"] == 0


def test_only_voc_denies_a_second_choice():
    predictions = predictions_of([A, (8, 0, 49, 100)], [A, (1, 0, 42, 100)])
    assert Voc().counts(predictions).hits.tolist() == [1, 1]
    assert MissRate().counts(predictions).hits.tolist() == [1, 2]


@pytest.mark.parametrize("protocol", [Voc(), MissRate()])
def test_an_ignore_region_absorbs_what_is_half_inside_it(protocol):
    crowd, mostly_outside = (300, 0, 400, 100), (390, 0, 431, 100)
    boxes = [(310, 0, 351, 100), (370, 0, 411, 100), mostly_outside, A]
    counts = protocol.counts(predictions_of([A, crowd], boxes, [False, True]))
    assert (counts.objects, counts.hits.tolist(), counts.false_alarms.tolist()) == (
        1,
        [0, 1],
        [1, 1],
    )


def test_where_objects_are_unlabelled_only_errors_on_labelled_ones_count():
    predictions = predictions_of([A], [NOWHERE, A, (0, 50, 20, 100)])
    partly = Predictions([evolve(predictions.samples[0], background=False)], predictions.found)
    assert Voc().counts(predictions).false_alarms.tolist() == [1, 1, 2]
    assert Voc().counts(partly).false_alarms.tolist() == [0, 1]


def test_miss_rate_by_hand():
    # Two thirds are missed at the four rates under 0.1, and one third at the other five.
    wide_a = (-30, 0, 71, 100)
    predictions = predictions_of([A, B, (200, 0, 241, 100)], [wide_a, NOWHERE, B], empty_images=9)
    expected = ((2 / 3) ** 4 * (1 / 3) ** 5) ** (1 / 9)
    assert MissRate().measure(predictions).metrics["log_average_miss_rate"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize("seed", range(4))
def test_coco_equals_pycocotools(seed):
    rng = np.random.default_rng(seed)
    samples, found, truths, results = [], [], [], []
    for image in range(12):
        count = int(rng.integers(0, 9))
        boxes = boxes_around(rng.uniform(0, 200, (count, 2)), rng.uniform(15, 150, (count, 1)))
        near = np.repeat(boxes, 15, axis=0)
        guesses = near + rng.normal(size=near.shape) * 0.07 * sizes(near)[:, :1]
        guesses = np.vstack(
            [guesses, boxes_around(rng.uniform(0, 200, (5, 2)), rng.uniform(9, 120, (5, 2)))]
        )
        scores = -np.sort(-rng.random(len(guesses)).round(2))
        samples.append(Sample("", None, boxes.reshape(-1, 4), ignored=rng.random(count) < 0.2))
        found.append(Detections(rng.permutation(guesses), scores, [""] * len(scores)))
        common = {"image_id": image, "category_id": 1}
        for box, area, crowd in zip(boxes, volumes(boxes), samples[-1].ignored, strict=True):
            bbox = [*box[:2], *(box[2:] - box[:2])]
            truths.append(
                common | {"id": len(truths) + 1, "bbox": bbox, "area": area, "iscrowd": int(crowd)}
            )
        for box, score in zip(found[-1].boxes, scores, strict=True):
            results.append(common | {"bbox": [*box[:2], *(box[2:] - box[:2])], "score": score})
    coco = COCO()
    coco.dataset = {
        "info": {},
        "images": [{"id": i} for i in range(12)],
        "annotations": truths,
        "categories": [{"id": 1}],
    }
    coco.createIndex()
    theirs = COCOeval(coco, coco.loadRes(results), "bbox")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    ours = Coco().measure(Predictions(samples, found)).metrics
    names = ["", "50", "75", "_small", "_medium", "_large"]
    assert [ours[f"coco_ap{name}"] for name in names] == pytest.approx(theirs.stats[:6], abs=1e-9)


def test_window_protocols_against_counting(detector):
    # Boxes a little off their objects, so that some score under the background.
    objects = [scene(i) for i in range(60, 80)]
    objects = [Sample("", s.image, s.boxes + i % 8) for i, s in enumerate(objects)]
    empty = [scene(i, []) for i in range(80, 84)]
    predictions = Predictions(objects + empty, None, detector)
    positives = np.concatenate([detector.score_boxes(s.image, s.boxes) for s in objects])
    negatives = np.concatenate([detector.scan(s.image, -np.inf)[1] for s in empty])
    missed = np.mean([(negatives >= score).mean() > 0.01 for score in positives])
    assert 0 < missed < 1
    assert (
        PerWindow(fppw=0.01, mirror=False).measure(predictions).metrics["miss_rate_at_fppw"]
        == missed
    )

    hits = (positives >= detector.threshold).sum()
    assert negatives.max() < detector.threshold
    metrics = SingleWindows(mirror=False).measure(predictions).metrics
    assert metrics == pytest.approx(
        {"f_score": 2 * hits / (hits + 20), "accuracy": (hits + 12) / 32}
    )


def test_the_check_values(data):
    reference = data / "reference" / "inria-opencv-hog.jsonl"
    metrics = slidebox.evaluate(reference, data / "INRIAPerson" / "Test" / "annotations")
    assert metrics["log_average_miss_rate"] == pytest.approx(0.4632, abs=5e-5)
    assert metrics["ap"] == pytest.approx(0.6944, abs=5e-5)


def test_voc_follows_the_devkit_on_difficult_objects():
    def fates(boxes):
        near_a = (8, 0, 49, 100)
        sample = Sample("a", None, [A, near_a], ignored=[False, True], difficult=[False, True])
        matches = Voc().match(sample, Detections(boxes, -np.arange(len(boxes)), [""] * len(boxes)))
        return matches.hits.tolist(), matches.false_alarms.tolist()

    # The first overlaps the difficult box most, so it leaves its neighbour to the second.
    assert fates([(7, 0, 48, 100), A]) == ([False, True], [False, False])
    assert fates([(42, 40, 48, 50)]) == ([False], [True])
    assert fates([A, A]) == ([True, False], [False, True])
