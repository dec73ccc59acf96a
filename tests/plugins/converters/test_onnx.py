import json

import numpy as np
import onnx
import onnxruntime
import pytest
from attrs import evolve
from PIL import Image
from skimage.data import astronaut

import slidebox
from slidebox import Ensemble, SlideboxError
from slidebox.images import read_image
from slidebox.images.range import PixelRange
from toys import arrow_scene, scene, toy_spec, toy_training


def exported(detector, image, folder):
    """The graph's outputs by name, with each class as its label."""
    path = folder / "model.onnx"
    slidebox.export_model("onnx", detector, path, size=image.shape[1::-1])
    onnx.checker.check_model(path, full_check=True)
    assert {each.domain for each in onnx.load(path).opset_import} == {""}
    session = onnxruntime.InferenceSession(path)
    names = [output.name for output in session.get_outputs()]
    assert not len(session.run(["boxes"], {"image": np.full_like(image, 90)})[0])
    outputs = dict(zip(names, session.run(None, {"image": image}), strict=True))
    labels = json.loads(session.get_modelmeta().custom_metadata_map["classes"])
    return outputs | {"labels": np.array(labels)[outputs["classes"]]}


def assert_same_detections(detector, image, folder, pixels=0.5, score=0.01):
    image = np.array(Image.fromarray(image).convert("RGB"))
    got, wanted = exported(detector, image, folder), detector.detect(image)
    assert len(wanted) and got["labels"].tolist() == wanted.labels.tolist()
    np.testing.assert_allclose(got["boxes"], wanted.boxes, atol=pixels)
    np.testing.assert_allclose(got["scores"], wanted.scores, rtol=0.1, atol=score)
    return got, wanted


def two_classes(seeds):
    pairs = [(scene(seed, size=(140, 120)), arrow_scene(seed + 100)) for seed in seeds]
    return [sample for pair in pairs for sample in pair]


@pytest.mark.parametrize("name", ["face", "face-classical"])
def test_the_bundled_face(name, tmp_path):
    assert_same_detections(slidebox.load(name), astronaut()[::2, ::2], tmp_path, score=0.1)


@pytest.mark.parametrize("name", ["person", "person-classical"])
def test_the_bundled_person(name, data, tmp_path):
    photo = read_image(data / "INRIAPerson/Test/pos/person_011.jpg")
    assert_same_detections(slidebox.load(name), photo, tmp_path, score=0.1)


@pytest.mark.parametrize(
    "changes",
    [
        {"reducer": "pca", "scanner__stride": 6, "scanner__border": "reflect"},
        {"descriptor": "channels", "classifier": "boosted-trees", "scanner__exact_every": 3},
        {"descriptor": "fhog", "stages": [{"name": "box-regression"}], "scores": "probability"},
    ],
    ids=["phases", "fast pyramid", "stage"],
)
def test_a_scan(changes, tmp_path):
    assert_same_detections(toy_training(**changes).detector, scene(50).image, tmp_path)


@pytest.mark.parametrize("descriptor", ["fhog", {"name": "network", "dense": False, "pool": [2]}])
def test_stages_that_locate_and_name(descriptor, tmp_path):
    shared = {"descriptor": descriptor, "examples": 300, "size": 32}
    stages = [{"name": "locate", **shared}, {"name": "classify", "turns": True, **shared}]
    detector = slidebox.fit(toy_spec(stages=stages), two_classes(range(8)), jobs=1).detector
    image = np.hstack([sample.image for sample in two_classes([50])])
    got, _ = assert_same_detections(evolve(detector, threshold=-3), image, tmp_path, score=0.05)
    assert set(got["labels"]) == {"arrow", "target"}


@pytest.mark.parametrize(
    ("limits", "dtype"), [((100, 140), np.uint8), ((0, 4095), np.uint16), ((-0.5, 2), np.float32)]
)
def test_a_graph_maps_values_by_a_stated_range(limits, dtype, detector, tmp_path):
    stated, (low, high) = evolve(detector, pixel_range=PixelRange(*limits)), limits
    image = (low + np.dstack([scene(50).image] * 3) / 255 * (high - low)).astype(dtype)
    got, wanted = exported(stated, image.astype(np.float32), tmp_path), stated.detect(image)
    assert len(wanted)
    np.testing.assert_allclose(got["boxes"], wanted.boxes, atol=0.01)
    np.testing.assert_allclose(got["scores"], wanted.scores, atol=0.001)


def test_a_measured_range_is_only_noted(detector, tmp_path):
    measured = evolve(detector, pixel_range=PixelRange(2000, 3000, "uint16"))
    assert_same_detections(measured, scene(50).image, tmp_path)
    notes = onnxruntime.InferenceSession(tmp_path / "model.onnx").get_modelmeta()
    assert json.loads(notes.custom_metadata_map["range"]) == [2000, 3000]


def test_an_ensemble(detector, tmp_path):
    members = [evolve(detector, label="b"), detector, evolve(detector, threshold=-0.5)]
    got, _ = assert_same_detections(Ensemble.of(members, 0.1), scene(50).image, tmp_path)
    assert set(got["labels"]) == {"b", "target"}


def test_a_model_that_turns(tmp_path):
    spec = toy_spec(
        window={"size": [32, 48], "object": [24, 40]},
        descriptor="fhog",
        scanner={"name": "turning", "step": 45, "scanner": {"name": "pyramid", "max_size": 60}},
        stages=[{"name": "box-regression"}, {"name": "classify", "examples": 300, "size": 32}],
    )
    detector = slidebox.fit(spec, [arrow_scene(seed) for seed in range(10)], "arrow", 1).detector
    got, wanted = assert_same_detections(detector, arrow_scene(50, 100).image, tmp_path, 1, 0.5)
    np.testing.assert_allclose(got["angles"], wanted.angles, atol=1.5)
    np.testing.assert_allclose(got["corners"], wanted.corners, atol=1)


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"descriptor": "haar"}, "descriptor haar"),
        ({"classifier": "rbf-svm"}, "classifier rbf-svm"),
        ({"suppressor": "mean-shift"}, "suppressor mean-shift"),
    ],
)
def test_a_part_without_a_graph_is_named(changes, named, tmp_path):
    detector = toy_training(6, training__rounds=0, **changes).detector
    with pytest.raises(SlideboxError, match=f"The {named} cannot be exported to ONNX"):
        slidebox.export_model("onnx", detector, tmp_path / "model.onnx", size=(99, 99))
    assert not list(tmp_path.iterdir())


def test_the_command_replaces_only_its_own_files(detector, cli, tmp_path):
    detector.save(model := tmp_path / "model.slidebox")
    command = "export", "onnx", model, "-o", (out := tmp_path / "model.onnx")
    assert "--size WIDTH HEIGHT" in cli(*command)[2]
    assert "9x9 is too small" in cli(*command, "--size", 9, 9)[2]
    assert [cli(*command, "--size", 64, side)[0] for side in (48, 40)] == [0, 0]
    assert onnxruntime.InferenceSession(out).get_inputs()[0].shape == [40, 64, 3]
    out.write_bytes(b"my own network")
    assert cli(*command, "--size", 64, 48)[0] and out.read_bytes() == b"my own network"
