"""What users stored with a release still opens.

The files in fixtures/release-1 were written by that release, from generated scenes. Never write
them again.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import slidebox

STORED = Path(__file__).parents[1] / "fixtures" / "release-1"
EXPECTED = json.loads((STORED / "detections.json").read_text())


def assert_same(found, records):
    assert found.labels.tolist() == [record["label"] for record in records] != []
    np.testing.assert_allclose(found.boxes, [record["box"] for record in records], atol=0.05)
    np.testing.assert_allclose(found.scores, [record["score"] for record in records], atol=2e-3)


@pytest.mark.parametrize("name", EXPECTED)
def test_a_stored_model_finds_what_it_did_also_when_saved_again(name, tmp_path):
    image = sorted(STORED.glob("view-*")) if name == "multi-view" else STORED / "scene.png"
    stored, expected = slidebox.load(STORED / f"{name}.slidebox"), EXPECTED[name]
    stored.save(tmp_path / "again.slidebox")
    for detector in (stored, slidebox.load(tmp_path / "again.slidebox")):
        assert_same(detector.detect(image), expected["found"])
        assert_same(detector.detect(image, expected["lower"])[:6], expected["found_at_lower"])


def test_a_stored_sweep_runs_again_and_keeps_its_runs(tmp_path, monkeypatch):
    monkeypatch.delenv("SLIDEBOX_DATA", raising=False)
    shutil.unpack_archive(STORED / "sweep.zip", tmp_path)
    (run,) = (tmp_path / "results" / "runs").iterdir()
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    (row,) = slidebox.sweep(tmp_path / "sweep.toml", out=tmp_path / "results", jobs=1).rows
    assert (row["status"], row["rescoring.weight"], row["ap"]) == ("done", 2, 1.0)
    assert {path: path.read_bytes() for path in before} == before
    assert slidebox.load_spec(run / "spec.toml").window.size == (32, 32)
    assert slidebox.evaluate(run / "model.slidebox", tmp_path / "scenes")["ap"] > 0.9


def test_a_stored_model_of_several_classes_gives_the_part_for_one():
    model, image = slidebox.load(STORED / "classes.slidebox"), STORED / "scene.png"
    assert isinstance(model, slidebox.Detector) and len(model.members) == 2
    bars = [record for record in EXPECTED["classes"]["found"] if record["label"] == "bar"]
    assert_same(model.only("bar").detect(image), bars)
