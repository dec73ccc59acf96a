import errno
import json
import os
from types import SimpleNamespace

import attrs
import pytest

import slidebox
from slidebox import SlideboxError
from slidebox.kernels import jit
from slidebox.registry import installed
from toys import scene, write_voc

FILES = {"model.slidebox", "spec.toml", "metrics.json", "detections.jsonl", "report.html"}
SPEC = """
window = { size = [32, 32], object = [24, 24] }
scanner = { name = "pyramid", scale_step = 1.2 }
training = { random_negatives = 100, rounds = 0 }
data = { train = [{ path = "train" }], test = [{ path = "test" }] }
"""


@pytest.fixture
def spec(tmp_path, monkeypatch):
    monkeypatch.delenv("SLIDEBOX_DATA", raising=False)
    write_voc(tmp_path / "train", [scene(i) for i in range(8)])
    write_voc(tmp_path / "test", [scene(i) for i in range(8, 11)])
    (tmp_path / "spec.toml").write_text(SPEC)
    return tmp_path / "spec.toml"


def contents(folder):
    return {name: (folder / name).read_bytes() for name in FILES}


def test_the_quickstart(quickstart):
    assert {path.name for path in quickstart.folder.iterdir()} >= FILES
    metrics = json.loads((quickstart.folder / "metrics.json").read_text())
    assert metrics["ap"] > 0.8 and metrics["measured_on"] == "test"
    assert metrics["precision"] > 0.7 and metrics["recall"] > 0.6
    lines = (quickstart.folder / "detections.jsonl").read_text().splitlines()
    assert len(lines) == metrics["images"]
    assert json.loads(lines[0])["detections"][0].keys() == {"box", "score", "label"}
    assert "composed" in (quickstart.folder / "report.html").read_text()


def test_compiling_is_not_counted_as_training(spec, tmp_path, monkeypatch):
    def compile_for_an_hour(*arguments):
        now[0] += 3600
        jit._compilations.append(3600)
        return slidebox.fit(*arguments)

    now = [0]
    monkeypatch.setattr(jit, "_compilations", [])
    monkeypatch.setattr("slidebox.runs.time", SimpleNamespace(perf_counter=lambda: now[0]))
    monkeypatch.setattr("slidebox.runs.fit", compile_for_an_hour)
    seconds = slidebox.run(spec, out=tmp_path / "timed").metrics["seconds"]
    assert seconds["training"] < 1 and seconds["compiling"] >= 3600


def test_the_written_spec_gives_the_same_model_and_its_detections_the_same_figure(cli, spec):
    first, second = spec.parent / "first", spec.parent / "second"
    status, out, _ = cli("run", spec, "--out", first, "--set", "classifier.C=0.1", "--jobs", 1)
    assert status == 0
    slidebox.run(first / "spec.toml", spec.parent, second)
    assert (first / "model.slidebox").read_bytes() == (second / "model.slidebox").read_bytes()
    for measured in ("model.slidebox", "detections.jsonl"):
        _, again, _ = cli("evaluate", first / measured, spec.parent / "test")
        assert json.loads(again)["ap"] == pytest.approx(json.loads(out)["ap"])


def test_a_rerun_after_a_label_changed_reuses_nothing(spec, tmp_path):
    before = slidebox.run(spec, out=tmp_path / "out").metrics["objects"]
    write_voc(tmp_path / "test", [scene(8, [(5, 5, 35, 35), (60, 50, 90, 80)])])
    assert slidebox.run(spec, out=tmp_path / "out").metrics["objects"] == before + 1


def test_the_users_own_file_is_never_replaced(spec, tmp_path):
    with pytest.raises(SlideboxError, match=r"spec\.toml is in the way"):
        slidebox.run(spec, out=tmp_path)
    assert spec.read_text() == SPEC


def test_a_full_disk_leaves_the_earlier_results_whole(spec, tmp_path, monkeypatch):
    slidebox.run(spec, out=tmp_path / "out")
    before, room = contents(tmp_path / "out"), iter([True, True])

    def fill_up(_):
        if not next(room, False):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(SlideboxError, match="No space"):
        patch.setattr(os, "fsync", fill_up)
        slidebox.run(spec, out=tmp_path / "out", overrides={"seed": 1})
    assert contents(tmp_path / "out") == before
    assert not list((tmp_path / "out").rglob("*.partial"))
    slidebox.run(spec, out=tmp_path / "out", overrides={"seed": 1})
    assert contents(tmp_path / "out") != before


def test_a_label_stays_text_in_the_report(spec, tmp_path):
    for path in tmp_path.rglob("*.xml"):
        path.write_text(path.read_text().replace("target", "&lt;script&gt;x"))
    page = (slidebox.run(spec, out=tmp_path / "out").folder / "report.html").read_text()
    assert "<script>x" not in page and "&lt;script&gt;x" in page


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("data.test=[{path='train'}]", "both data.train and data.test"),
        ("data.train=[{path='absent'}]", "relative to --data"),
        ("data.label=targte", "Did you mean 'target'?"),
        ("descriptor.cel=4", "descriptor.cel"),
    ],
)
def test_a_mistake_gets_a_message_and_a_failing_status(cli, spec, tmp_path, setting, message):
    status, out, errors = cli("run", spec, "--out", tmp_path / "out", "--set", setting)
    assert (status, out) == (1, "") and message in errors


def test_broken_images_are_all_named_before_training(spec, tmp_path):
    for path in (tmp_path / "train/scene-1.png", tmp_path / "test/scene-9.png"):
        path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(SlideboxError, match=r"(?s)scene-1\.png.*scene-9\.png"):
        slidebox.run(spec, out=tmp_path / "out")


def test_samples_are_told_apart_by_their_files(spec, tmp_path):
    @attrs.frozen
    class Numbered(slidebox.DataFormat):
        name = "numbered"

        def read(self, path, split, problems):
            for number, sample in enumerate(slidebox.read_labels(path)):
                yield attrs.evolve(sample, name=str(number))

    formats = {"data.train.0.format": "numbered", "data.test.0.format": "numbered"}
    with installed().including(Numbered):
        assert slidebox.run(spec, out=tmp_path / "out", overrides=formats).metrics["images"] == 3
    (tmp_path / "alias").symlink_to(tmp_path / "train")
    with pytest.raises(SlideboxError, match="are in both"):
        slidebox.run(spec, out=tmp_path / "out", overrides={"data.test.0.path": "alias"})
