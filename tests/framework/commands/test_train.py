import json

import attrs
import numpy as np
import pytest
from PIL import Image, ImageDraw

import slidebox
from slidebox import Ensemble, Sample, SlideboxError
from toys import draw_target, scene, toy_spec, write_voc

ARROW = np.array([(0, 14), (22, 14), (22, 0), (40, 20), (22, 40), (22, 26), (0, 26)]) / 40


def generated(seed, objects):
    """Each of (label, width, height) in a column of its own, at a random place and size."""
    rng, boxes = np.random.default_rng(seed), []
    image = Image.fromarray(scene(seed, [], (90 * len(objects), 90)).image)
    for column, (label, *size) in enumerate(objects):
        size = np.round(np.multiply(size, rng.uniform(0.9, 1.1)))
        corner = rng.integers(90 - size) + np.array([90 * column, 0])
        boxes.append(box := [*corner, *(corner + size)])
        if label == "arrow":
            ImageDraw.Draw(image).polygon((corner + ARROW * size).ravel().tolist(), 250, 0, 2)
        elif label == "target":
            draw_target(image, box)
        else:
            ImageDraw.Draw(image).rectangle(box, 250, 0, 2)
    return Sample(f"scene-{seed}", np.array(image), boxes, [label for label, *_ in objects])


def scenes(objects, seeds=range(5)):
    return [generated(seed, objects) for seed in seeds]


TWO = ("target", 40, 40), ("arrow", 40, 40)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train")
    write_voc(folder / "labels", scenes(TWO))
    write_voc(folder / "unseen", scenes(TWO, range(100, 106)))
    return folder


@pytest.fixture(scope="module")
def learned(folder):
    return slidebox.train(folder / "labels", folder / "model.slidebox", jobs=1, classical=True)


def test_one_model_finds_both_classes(learned, folder, cli):
    status, output, _ = cli("evaluate", folder / "model.slidebox", folder / "unseen")
    figures = json.loads(output)
    assert (status, figures["objects"], set(figures["classes"])) == (0, 12, {"arrow", "target"})
    for own in figures["classes"].values():
        assert min(own["ap"], own["precision"], own["recall"]) > 0.8


def test_recorded_detections_give_the_models_figures(learned, folder, cli, tmp_path):
    model, unseen, floor = (
        folder / "model.slidebox",
        folder / "unseen",
        learned.detector.score_floor,
    )
    _, output, _ = cli("detect", model, unseen, "--format", "jsonl", f"--threshold={floor}")
    (tmp_path / "found.jsonl").write_text(output)
    recorded = slidebox.evaluate(tmp_path / "found.jsonl", unseen)["classes"]
    for name, own in recorded.items():
        assert own["ap"] == pytest.approx(slidebox.evaluate(model, unseen, label=name)["ap"])
    assert len(recorded) == 2


def test_an_object_gets_one_label_and_a_probability(learned, folder):
    model, sample = slidebox.load(folder / "model.slidebox"), generated(200, TWO)
    assert model.to_bytes() == learned.detector.to_bytes() and model.threshold == 0.5
    found = model.detect(sample.image, threshold=0.001)
    on_objects = slidebox.iou(found.boxes, sample.boxes) > 0.5
    assert [found.labels[own].tolist() for own in on_objects.T] == [["target"], ["arrow"]]
    assert (found.scores < 1).all() and (found.scores[on_objects.any(axis=1)] > 0.5).all()


def test_a_model_can_be_narrowed_to_one_class(learned, tmp_path):
    learned.detector.only("arrow").save(tmp_path / "arrow")
    model, image = slidebox.load(tmp_path / "arrow"), generated(200, TWO).image
    expected = [one for one in learned.detector.detect(image).records() if one["label"] == "arrow"]
    assert model.labels == ("arrow",) and model.detect(image).records() == expected != []


def test_the_validation_is_of_held_out_images_and_in_probabilities(learned):
    predictions = learned.validation.predictions
    assert len(predictions.samples) == 5 and set(learned.validation.classes) == {"arrow", "target"}
    assert all(((found.scores > 0) & (found.scores < 1)).all() for found in predictions.found)


def test_an_ensemble_finds_what_its_members_do_in_one_scan(folder, monkeypatch):
    slidebox.train(folder / "labels", folder / "each.slidebox", spec=toy_spec(), jobs=1)
    model, image = slidebox.load(folder / "each.slidebox"), generated(200, TWO).image
    first = model.members[0]
    other = attrs.evolve(first, label="other", threshold=first.threshold - 0.3)
    members, opened, open_ = [*model.members, other], [], slidebox.Pipeline.open
    expected = [
        (member.label, *box, score - member.threshold)
        for member in members
        for own in [member.detect(image, member.threshold - 0.1)]
        for box, score in zip(own.boxes, own.scores, strict=True)
    ]
    monkeypatch.setattr(slidebox.Pipeline, "open", lambda *a: opened.append(a) or open_(*a))
    found = Ensemble.of(members, threshold=-0.1).detect(image)
    assert sorted(zip(found.labels, *found.boxes.T, found.scores, strict=True)) == sorted(expected)
    assert len(expected) >= 3 > len(opened) and (np.diff(found.scores) <= 0).all()
    assert model.detect(np.zeros((1, 1), np.uint8)).boxes.shape == (0, 4)


def test_the_written_spec_gives_the_same_weights(learned, tmp_path):
    again = slidebox.run(learned.spec_files[0], out=tmp_path, overrides=["data.validation=0"])
    ours, theirs = learned.detector.files(), again.detector.files()
    assert {name for name in ours if ours[name] != theirs[name]} <= {"slidebox.json"}


def test_long_thin_objects_of_two_shapes(tmp_path):
    bars = ("bar", 72, 12), ("bar", 12, 72)
    learned = slidebox.train(
        write_voc(tmp_path / "a", scenes(bars)), tmp_path / "m", classical=True
    )
    for file, aspect in zip(learned.spec_files, (1 / 6, 6), strict=True):
        spec = slidebox.load_spec(file)
        assert np.divide(*spec.window.object) == pytest.approx(aspect, rel=0.15)
        boxes = np.vstack([s.objects for s in slidebox.read_sources(spec.data.train, tmp_path)])
        assert np.divide(*slidebox.boxes.sizes(boxes).T) == pytest.approx([aspect] * 5, rel=0.15)
    unseen = write_voc(tmp_path / "b", scenes(bars, range(100, 106)))
    figures = slidebox.evaluate(tmp_path / "m", unseen)
    assert min(figures["ap"], figures["recall"]) > 0.9 and learned.validation.metrics["ap"] > 0.8
    model = slidebox.load(tmp_path / "m")
    assert model.threshold == 0.5 < model.detect(generated(100, bars).image).scores.min() < 1


def test_a_spec_is_replaced_only_if_it_is_ours_and_unedited(tmp_path, cli):
    labels = write_voc(tmp_path / "labels", scenes(TWO, [0]))
    command = "train", labels, "-o", tmp_path / "m.slidebox", "--label", "target"
    for _ in range(2):
        status, output, _ = cli(*command)
        assert status == 0 and "not measured" in output
    spec = tmp_path / "m.toml"
    spec.write_text(edited := spec.read_text().replace("rounds = 2", "rounds = 0"))
    status, _, errors = cli(*command)
    assert status == 1 and "m.toml is in the way" in errors and spec.read_text() == edited
    status, output, _ = cli(*command, "--spec", spec)
    assert status == 0 and "then classify" in output and spec.read_text() == edited


def test_folders_of_crops_and_one_tiny_negative(tmp_path):
    for name in ("pos", "neg"):
        (tmp_path / name).mkdir()
    for seed in range(6):
        Image.fromarray(scene(seed, [(4, 4, 36, 36)], (40, 40)).image).save(
            tmp_path / f"pos/{seed}.png"
        )
    with pytest.raises(SlideboxError, match="no background"):
        slidebox.train(tmp_path)
    Image.new("L", (3, 3)).save(tmp_path / "neg/tiny.png")
    with pytest.raises(SlideboxError, match="none as large"):
        slidebox.train(tmp_path)
    Image.fromarray(scene(9, [], (200, 200)).image).save(tmp_path / "neg/scene.png")
    found = slidebox.train(tmp_path).detector.detect(scene(20, [(30, 20, 78, 68)]).image)
    assert slidebox.iou(found.boxes[:1], np.array([[24.0, 14, 84, 74]])) > 0.5


def test_mistakes_are_refused_before_training(folder, tmp_path):
    with pytest.raises(SlideboxError, match="Did you mean 'arrow'"):
        slidebox.train(folder / "labels", classes="Arow")
    with pytest.raises(SlideboxError, match="no labelled object"):
        slidebox.train(write_voc(tmp_path, [scene(0, [])]))
    with pytest.raises(SlideboxError, match="in the way"):
        slidebox.train(folder / "labels", tmp_path / "scene-0.png")


def test_a_split_named_test_is_left_out(tmp_path, cli, caplog):
    caplog.set_level("INFO", "slidebox")
    for split, seeds in (("train", [0, 1]), ("valid", [2]), ("test", [3, 4])):
        write_voc(tmp_path / "labels" / split, scenes(TWO[:1], seeds))
    status, _, errors = cli("train", tmp_path / "labels", "-o", tmp_path / "m.slidebox")
    assert status == 0 and "'test' is left out" in errors
    learned = slidebox.read_sources(slidebox.load_spec(tmp_path / "m.toml").data.train, tmp_path)
    assert [sample.image.parent.name for sample in learned] == ["train", "train", "valid"]


def test_a_report_lies_beside_the_model_and_replaces_no_other_file(learned, folder, tmp_path):
    page = learned.report.read_text()
    assert learned.report == folder / "model.report.html" and "could not be made" not in page
    assert all(text in page for text in ("Confusion matrix", "1. arrow", "Labels to check"))
    (tmp_path / "mine.report.html").write_text(page + "My notes")
    with pytest.raises(SlideboxError, match="in the way"):
        slidebox.train(folder / "labels", tmp_path / "mine.slidebox")
