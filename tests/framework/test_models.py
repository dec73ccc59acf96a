import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import slidebox
from slidebox import SlideboxError
from slidebox.models.archive import checksum
from toys import scene

IMAGE = scene(100).image


def rewritten(model, path, change, sign=True):
    """A copy of the model after `change(members, manifest)`, signed with a fitting checksum."""
    with zipfile.ZipFile(model) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    stored, manifest = members.pop("sha256"), json.loads(members["slidebox.json"])
    change(members, manifest)
    members["slidebox.json"] = json.dumps(manifest).encode()
    members["sha256"] = checksum(members) if sign else stored
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def with_weights(content):
    return lambda members, _: members.update({"classifier/weights.npy": content})


def test_a_saved_model_detects_the_same_and_saves_the_same(detector, model, tmp_path):
    loaded = slidebox.load(model)
    assert loaded.detect(IMAGE, -1).records() == detector.detect(IMAGE, -1).records() != []
    assert loaded.threshold == detector.threshold
    loaded.save(tmp_path / "again.slidebox")
    assert (tmp_path / "again.slidebox").read_bytes() == model.read_bytes()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda _, manifest: manifest.update(format=3), "Upgrade slidebox"),
        (lambda _, manifest: manifest.update(threshold="high"), "threshold"),
        (
            lambda _, manifest: manifest["spec"]["descriptor"].update(name="os.system"),
            "no descriptor is named.*made with slidebox",
        ),
        (lambda _, manifest: manifest["spec"]["descriptor"].update(bins=18), "weights"),
        (lambda members, _: members.pop("classifier/bias.npy"), "'bias' is missing"),
        (with_weights(npy(np.zeros(5, np.float32))), "weights"),
        (with_weights(npy(np.full(1764, np.nan, np.float32))), "not finite"),
        (with_weights(npy(np.array([print], object))), "not a plain array"),
        (
            with_weights(
                npy(np.zeros(1, np.float32)).replace(b"(1,), }" + b" " * 12, b"(1000000000000,), }")
            ),
            "not a plain array",
        ),
    ],
)
def test_a_model_that_does_not_add_up_is_refused(model, tmp_path, change, message):
    with pytest.raises(SlideboxError, match=message):
        slidebox.load(rewritten(model, tmp_path / "bad.slidebox", change))


def test_an_edit_is_noticed(model, tmp_path):
    edited = rewritten(model, tmp_path / "bad", lambda _, m: m.update(threshold=9.0), sign=False)
    with pytest.raises(SlideboxError, match="edited"):
        slidebox.load(edited)


def test_a_model_needs_no_plugin_that_only_read_its_data(model, tmp_path):
    def change(_, manifest):
        manifest["spec"]["data"]["train"] = [{"format": {"name": "uninstalled"}}]

    assert slidebox.load(rewritten(model, tmp_path / "a", change)).label == "target"


@settings(max_examples=200)
@given(st.floats(0, 1, exclude_max=True), st.integers(0, 255), st.booleans())
def test_a_damaged_file_gives_the_model_or_our_error(detector, model, place, byte, cut):
    content = bytearray(model.read_bytes())
    content[index := int(place * len(content))] = byte
    (path := model.with_name("damaged")).write_bytes(content[:index] if cut else content)
    try:
        loaded = slidebox.load(path)
    except SlideboxError as error:
        assert "damaged" in str(error)
    else:
        np.testing.assert_array_equal(loaded.scorer.weights, detector.scorer.weights)


def test_the_size_limit(model, monkeypatch):
    monkeypatch.setenv("SLIDEBOX_MAX_MODEL_BYTES", "1000")
    with pytest.raises(SlideboxError, match="SLIDEBOX_MAX_MODEL_BYTES"):
        slidebox.load(model)


def test_saving_replaces_a_model_but_nothing_else(detector, tmp_path):
    detector.save(tmp_path / "model")
    detector.save(tmp_path / "model")
    (tmp_path / "thesis.txt").write_text("years of work")
    with pytest.raises(SlideboxError, match="did not write"):
        detector.save(tmp_path / "thesis.txt")
    assert (tmp_path / "thesis.txt").read_text() == "years of work"


def test_a_stored_model_of_format_1_finds_what_it_did():
    """It was trained on `toys.scene`. Never write these files again: users have such models."""
    stored = Path(__file__).parents[1] / "fixtures" / "format-1"
    found = slidebox.load(stored.with_suffix(".slidebox")).detect(stored.with_suffix(".png"))
    expected = json.loads(stored.with_suffix(".json").read_text())
    assert list(found.labels) == [record["label"] for record in expected] == ["target"] * 2
    np.testing.assert_allclose(found.boxes, [record["box"] for record in expected], atol=0.05)
    np.testing.assert_allclose(found.scores, [record["score"] for record in expected], atol=1e-3)
