import tracemalloc

import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox import Rows, Sample, SlideboxError, iou
from slidebox.evaluation import MatchCounts
from slidebox.specs.spec import Threshold
from slidebox.training.negatives import hard_negatives, is_background
from slidebox.training.threshold import choose_threshold
from toys import blobs, scene, toy_data, toy_spec, toy_training

NONE_KNOWN = np.empty(0, np.int64), np.empty((0, 4))


def test_the_seed_decides_the_model_and_the_jobs_do_not():
    small = {"training__per_round": 20, "training__per_image": 5, "training__rounds": 2}
    one, three = (toy_training(jobs=jobs, **small).detector.to_bytes() for jobs in (1, 3))
    assert one == three
    weights = [toy_training(seed=seed).detector.scorer.weights for seed in (0, 1)]
    assert not np.array_equal(*weights)


def test_caps_hold():
    rounds = toy_training(
        training__max_positives=20,
        training__random_negatives=30,
        training__max_negatives=40,
        training__per_round=15,
        training__rounds=3,
    ).rounds
    assert [(r.positives, r.negatives) for r in rounds[:3]] == [(20, 30), (20, 40), (20, 40)]
    assert max(r.mined for r in rounds) == 15


def test_memory_does_not_grow_with_the_images():
    def peak(count):
        samples = [scene(i) for i in range(count)]
        tracemalloc.start()
        slidebox.fit(toy_spec(training__max_positives=40), samples, jobs=1)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(20)  # loads the kernels
    assert peak(200) < 1.5 * peak(20)


def test_balanced_negatives():
    first = toy_training(training__random_negatives="balanced").rounds[0]
    assert first.negatives == first.positives == 14 * 4


def test_mining_takes_the_highest_background_windows_once(detector):
    samples = [scene(i) for i in range(50, 56)]
    data = toy_data(samples, jobs=2, training__per_image=1000)
    lenient = evolve(detector.scorer, bias=detector.scorer.bias + 0.5)
    expected = []
    for sample in samples:
        boxes, scores = evolve(detector, scorer=lenient).scan(sample.image, -1)
        expected += scores[iou(boxes, sample.boxes)[:, 0] < 0.3].tolist()
    expected = sorted(expected, reverse=True)

    first = hard_negatives(data, lenient, NONE_KNOWN, 10)
    known = (
        np.concatenate([[p.image] * len(p.rows) for p in first]),
        np.vstack([p.boxes for p in first]),
    )
    second = hard_negatives(data, lenient, known, 10)
    for parts, wanted in ((first, expected[:10]), (second, expected[10:20])):
        scores = lenient.score(Rows(np.vstack([part.rows for part in parts])))
        np.testing.assert_allclose(sorted(scores, reverse=True), wanted, atol=1e-4)


def test_ignore_regions_are_neither_trained_on_nor_mined():
    sample = Sample("a", None, [(0, 0, 100, 100)], ignored=[True])
    windows = np.array([[10.0, 10, 30, 30], [200, 0, 230, 30]])
    assert is_background(windows, sample, 0.3).tolist() == [False, True]
    samples = [evolve(scene(i), ignored=[i >= 5]) for i in range(12)]
    assert slidebox.fit(toy_spec(data__validation=0), samples).rounds[0].positives == 5 * 4


def test_a_round_that_mines_nothing_ends_training():
    flat = Sample("flat", np.zeros((40, 40), np.uint8))
    samples = [evolve(scene(i), background=False) for i in range(6)] + [flat]
    rounds = slidebox.fit(toy_spec(training__rounds=50), samples).rounds
    assert len(rounds) <= 3 and rounds[-1].mined == 0


def test_mining_until_nothing_improves_keeps_the_best():
    trained = toy_training(training__rounds=20, training__until_no_gain=True)
    assert len(trained.rounds) < 6
    assert trained.validation.metrics["ap"] == max(r.validation for r in trained.rounds)


def test_no_objects_or_no_background_is_a_clear_error():
    with pytest.raises(SlideboxError, match="no labelled object"):
        slidebox.fit(toy_spec(), [scene(0, [])])
    with pytest.raises(SlideboxError, match="no background"):
        slidebox.fit(toy_spec(), [evolve(scene(0), background=False)])
    tiny = Sample("tiny", np.zeros((3, 3), np.uint8))
    with pytest.raises(SlideboxError, match="no background"):
        slidebox.fit(toy_spec(), [evolve(scene(0), background=False), tiny])


def test_training_from_crops_finds_objects_in_scenes():
    crops = [
        Sample(
            f"crop-{i}",
            scene(i, [(8, 8, 56, 56)], (64, 64)).image,
            [(0, 0, 64, 64)],
            background=False,
            crop=True,
        )
        for i in range(12)
    ]
    detector = slidebox.fit(toy_spec(), crops + [scene(i, []) for i in range(20, 30)]).detector
    sample = scene(100)
    assert iou(detector.detect(sample.image).boxes[:1], sample.boxes) > 0.7


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        (Threshold(), 4.5),
        (Threshold(beta=10), 0),
        (Threshold("cost"), 6.5),
        (Threshold("cost", miss_cost=5), 0),
        (Threshold("false-alarms", per_image=0), 6.5),
        (Threshold("false-alarms", per_image=0.1), 4.5),
    ],
)
def test_threshold_rules(rule, expected):
    hits = np.array([1, 1, 0, 1, 0, 0, 0, 1])
    counts = MatchCounts(
        np.arange(8.0, 0, -1), hits.cumsum(), (1 - hits).cumsum(), objects=4, images=10
    )
    assert choose_threshold(counts, rule, floor=-1, boundary=0.3) == expected


def test_probabilities_keep_the_detections_and_their_order(tmp_path):
    raw, image = toy_training().detector, scene(100).image
    toy_training(scores="probability").detector.save(tmp_path / "model")
    calibrated = slidebox.load(tmp_path / "model")
    np.testing.assert_array_equal(calibrated.detect(image).boxes, raw.detect(image).boxes)
    found = calibrated.detect(image, calibrated.score_floor)
    np.testing.assert_array_equal(found.boxes, raw.detect(image, raw.score_floor).boxes)
    assert found.scores[0] > 0.5 and ((found.scores > 0) & (found.scores < 1)).all()


def test_calibration_recovers_a_known_sigmoid():
    rng = np.random.default_rng(0)
    scores = rng.normal(size=20_000)
    fitted = slidebox.components.PlattScaling.fit(
        scores, rng.random(20_000) < 1 / (1 + np.exp(1 - 3 * scores))
    )
    assert (fitted.slope, fitted.offset) == pytest.approx((3, -1), abs=0.1)


def test_folds_keep_each_image_whole():
    examples = blobs()
    folds = examples.folds(5)
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(300))
    assert not any(set(examples.groups[a]) & set(examples.groups[b]) for a, b in folds)


def test_the_search_puts_its_best_values_in_the_model():
    classifier, values = (
        {"name": "rbf-svm", "first_stage": False},
        {"C": [1, 8], "gamma": [1e4, 0.02]},
    )
    trained = toy_training(classifier=classifier, search__values=values, training__rounds=0)
    assert len(trained.candidates) == 4
    assert trained.detector.pipeline.classifier.gamma == 0.02


def test_with_folds_all_images_train_the_model_and_each_is_validated_unseen():
    samples = [scene(seed) for seed in range(9)] + [scene(seed, []) for seed in (20, 21)]
    trained = slidebox.fit(toy_spec(data__folds=3), samples)
    whole = slidebox.fit(toy_spec(data__validation=0), samples)
    np.testing.assert_array_equal(trained.detector.scorer.weights, whole.detector.scorer.weights)

    predictions = trained.validation.predictions
    assert sorted(s.name for s in predictions.samples) == sorted(s.name for s in samples)
    first_fold = samples[::3]
    others = slidebox.fit(toy_spec(data__validation=0), [s for s in samples if s not in first_fold])
    unseen = others.detector.detect(samples[0].image, others.detector.score_floor)
    np.testing.assert_array_equal(predictions.found[0].scores, unseen.scores)
    assert trained.detector.threshold != whole.detector.threshold


def test_more_folds_than_images_are_refused():
    with pytest.raises(SlideboxError, match=r"data\.folds is 4"):
        slidebox.fit(toy_spec(data__folds=4), [scene(seed) for seed in range(3)])


def test_a_small_negative_image_gives_each_of_its_windows_once(detector):
    small = scene(50, [], (66, 36))
    samples = [evolve(scene(0), background=False), small]
    spec = toy_spec(training__random_negatives=10_000, training__rounds=0, data__validation=0)
    windows = len(detector.scan(small.image, -np.inf)[0])
    assert slidebox.fit(spec, samples).rounds[0].negatives == windows < 200
