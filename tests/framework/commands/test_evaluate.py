import json

import attrs
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import slidebox
from slidebox import SlideboxError
from toys import scene, write_voc

CAT, DOG, NOWHERE = [10, 10, 30, 30], [100, 20, 170, 90], [40, 60, 60, 80]


def xywh(box):
    return [box[0], box[1], box[2] - box[0], box[3] - box[1]]


def write_labels(folder, objects):
    names = list(dict.fromkeys(name for name, _ in objects))
    Image.new("L", (200, 100)).save(folder / "a.png")
    table = {
        "info": {},
        "images": [{"id": 1, "file_name": "a.png"}],
        "categories": [{"id": index, "name": name} for index, name in enumerate(names)],
        "annotations": [
            {"id": index, "image_id": 1, "category_id": names.index(name), "iscrowd": 0}
            | {"bbox": xywh(box), "area": int(np.prod(xywh(box)[2:]))}
            for index, (name, box) in enumerate(objects, 1)
        ],
    }
    (folder / "labels.json").write_text(json.dumps(table))
    return folder / "labels.json"


def write_found(folder, found):
    records = [{"box": box, "score": 9 - i, "label": name} for i, (name, box) in enumerate(found)]
    (folder / "found.jsonl").write_text(json.dumps({"source": "a.png", "detections": records}))
    return folder / "found.jsonl"


@pytest.fixture
def pets(tmp_path):
    return write_labels(tmp_path, [("cat", CAT), ("dog", DOG)])


@pytest.mark.parametrize("found", [[("cat", CAT)], [("cat", CAT), ("cat", DOG)]])
def test_a_class_that_was_never_found_counts(pets, tmp_path, found):
    figures = slidebox.evaluate(write_found(tmp_path, found), pets)
    assert (figures["ap"], figures["objects"], figures["classes"]["dog"]["ap"]) == (0.5, 2, 0)


def test_no_detections_at_all(pets, tmp_path):
    assert slidebox.evaluate(write_found(tmp_path, []), pets)["ap"] == 0


def test_a_label_is_matched_by_name(pets, tmp_path, caplog):
    assert slidebox.evaluate(write_found(tmp_path, [("cat", DOG)]), pets, label="dog")["ap"] == 0
    assert "No detection is of dog" in caplog.text


def test_a_lone_class_of_another_name_is_accepted_with_a_line(tmp_path, caplog):
    labels = write_labels(tmp_path, [("dog", DOG)])
    assert slidebox.evaluate(write_found(tmp_path, [("puppy", DOG)]), labels)["ap"] == 1
    assert "'puppy' are measured as the labels' 'dog'" in caplog.text


def test_classes_without_a_name_in_common_are_refused(pets, tmp_path):
    with pytest.raises(SlideboxError, match="of fox, and the labels of cat, dog"):
        slidebox.evaluate(write_found(tmp_path, [("fox", CAT)]), pets)


def test_the_means_equal_pycocotools_where_a_class_has_no_small_object(pets, tmp_path):
    found = [("cat", NOWHERE), ("cat", CAT), ("dog", [102, 22, 170, 99]), ("dog", NOWHERE)]
    ours = slidebox.evaluate(write_found(tmp_path, found), pets, protocols=["coco"])
    truth = COCO(pets)
    results = [
        {"image_id": 1, "category_id": int(name == "dog"), "bbox": xywh(box), "score": 9 - index}
        for index, (name, box) in enumerate(found)
    ]
    theirs = COCOeval(truth, truth.loadRes(results), "bbox")
    for step in (theirs.evaluate, theirs.accumulate, theirs.summarize):
        step()
    names = ["", "50", "75", "_small", "_medium"]
    assert [ours[f"coco_ap{name}"] for name in names] == pytest.approx(theirs.stats[:5])


def test_false_alarms_add_up_over_the_classes(pets, tmp_path):
    found = [("cat", CAT), ("cat", DOG), ("dog", NOWHERE), ("fox", NOWHERE), ("dog", DOG)]
    figures = slidebox.evaluate(write_found(tmp_path, found), pets, threshold=6)
    assert (figures["false_alarms_per_image"], figures["recall"]) == (3, 0.5)
    assert (figures["pooled_precision"], figures["pooled_recall"]) == (0.25, 0.5)


def test_a_threshold_replaces_the_models(detector, model, tmp_path, cli):
    labels = write_voc(tmp_path, [scene(seed) for seed in range(100, 110)])
    middle = float(np.median([detector.detect(path).scores[0] for path in labels.glob("*.png")]))
    _, output, _ = cli("evaluate", model, labels, "--threshold", middle)
    assert json.loads(output)["recall"] == 0.5


def test_a_model_is_charged_for_the_classes_that_it_lacks(detector, tmp_path):
    samples = [scene(seed) for seed in range(100, 104)]
    labels = write_voc(tmp_path, [*samples[:3], attrs.evolve(samples[3], labels=["other"])])
    figures = slidebox.evaluate(detector, labels)
    assert figures["ap"] == figures["classes"]["target"]["ap"] / 2 > 0.3


def test_our_own_coco_output_is_scored_like_the_model(model, tmp_path, cli):
    labels = write_voc(tmp_path / "labels", [scene(seed) for seed in range(100, 106)])
    _, output, _ = cli("detect", model, labels, "--format", "coco", "--threshold=-1")
    (tmp_path / "found.json").write_text(output)
    recorded = slidebox.evaluate(tmp_path / "found.json", labels)
    assert recorded["ap"] == pytest.approx(slidebox.evaluate(model, labels)["ap"]) != 0


def test_an_ensemble_gives_nothing_below_its_threshold(detector):
    soft = slidebox.structure({"name": "soft", "duplicate": 1, "penalty": 50}, slidebox.Suppressor)
    member = attrs.evolve(detector, pipeline=attrs.evolve(detector.pipeline, suppressor=soft))
    found = slidebox.Ensemble.of([member, member]).detect(scene(100).image)
    assert len(found) == 1
    assert found.scores[0] >= 0


@pytest.mark.parametrize("wrong", [{"score": None}, {"score": np.nan}, {"box": [1, 2, None, 4]}])
def test_recorded_detections_must_be_numbers(pets, tmp_path, wrong):
    line = {"source": "a.png", "detections": [{"box": CAT, "score": 1, "label": "cat"} | wrong]}
    (tmp_path / "found.jsonl").write_text(json.dumps(line))
    with pytest.raises(SlideboxError, match="not a finite number"):
        slidebox.evaluate(tmp_path / "found.jsonl", pets)


def test_a_threshold_must_be_a_number(pets, tmp_path):
    with pytest.raises(SlideboxError, match="NaN"):
        slidebox.evaluate(write_found(tmp_path, [("cat", CAT)]), pets, threshold=np.nan)
