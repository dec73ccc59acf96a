"""A plugin that searches 3D volumes in its own type of file, from the command line."""

import copy
import json
import runpy
from pathlib import Path

import numpy as np
import pytest

import slidebox
from slidebox.registry import installed
from slidebox.testing import conformance

EXAMPLE = runpy.run_path(Path(__file__).parents[3] / "docs/example-volumes/ct_stacks.py")
SPEC = """
window = { size = [16, 16], object = [12, 12] }
descriptor = { name = "pixels" }
scanner = { name = "slabs" }
data = { train = [{ path = "train/stacks.json" }], test = [{ path = "test/stacks.json" }] }
training = { random_negatives = 100, rounds = 1, per_round = 100, jitter = 1 }
"""

test_laws = conformance(EXAMPLE["Slabs"], EXAMPLE["StackLabels"], examples=3)


def write_stacks(folder, seeds):
    folder.mkdir()
    labels = {}
    for seed in seeds:
        rng = np.random.default_rng(seed)
        stack = rng.integers(0, 120, (10, 36, 44), np.uint8)
        x, y, z = rng.integers((2, 2, 0), (30, 22, 6)).tolist()
        stack[z : z + 5, y : y + 12, x : x + 12] += 100
        np.save(folder / f"{seed}.npy", stack)
        labels[f"{seed}.npy"] = [[x, y, z, x + 12, y + 12, z + 5]]
    (folder / "stacks.json").write_text(json.dumps(labels))
    return labels


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stacks")
    write_stacks(folder / "train", range(10))
    labels = write_stacks(folder / "test", range(10, 13))
    (folder / "spec.toml").write_text(SPEC)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(installed(), "_tables", copy.deepcopy(installed()._tables))
        slidebox.register(EXAMPLE["Slabs"])
        slidebox.register(EXAMPLE["StackLabels"])
        patch.chdir(folder)
        yield slidebox.run("spec.toml", ".", "out", {"evaluation.protocols": ["voc"]}, 1), labels


def test_it_is_trained_checked_and_evaluated(trained, cli):
    assert trained[0].metrics["ap"] == 1
    assert slidebox.check("test/stacks.json").problems == []
    assert slidebox.evaluate("out/model.slidebox", "test/stacks.json")["ap"] == 1


def test_its_files_are_found_in_a_folder_and_reach_it_unread(trained, cli):
    status, out, _ = cli("detect", "out/model.slidebox", "test", "--format", "jsonl")
    lines, labels = [json.loads(line) for line in out.splitlines()], trained[1]
    assert (status, [Path(line["source"]).name for line in lines]) == (0, list(labels))
    for line, boxes in zip(lines, labels.values(), strict=True):
        assert slidebox.iou(np.array([line["detections"][0]["box"]]), np.array(boxes)) > 0.6


def test_a_bad_file_is_named_and_stops_no_other(trained, cli):
    Path("empty.npy").touch()
    status, out, errors = cli(
        "detect", "out/model.slidebox", "gone.npy", "empty.npy", "test/10.npy"
    )
    assert status == 1
    assert "Cannot read gone.npy" in errors
    assert "empty.npy is not a stack" in errors
    assert "test/10.npy: 1 found" in out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["out"], "no .npy files in out"), (["test", "--range", 0, 9], "reads its own files")],
)
def test_what_cannot_work_is_refused(trained, cli, arguments, message):
    status, _, errors = cli("detect", "out/model.slidebox", *arguments)
    assert status == 1
    assert message in errors
