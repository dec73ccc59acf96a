import signal
import subprocess
import sys

import pytest

import slidebox
from toys import scene, write_voc

SPEC = """
window = { size = [32, 32], object = [24, 24] }
data = { train = [{ path = "labels" }] }
training = { random_negatives = 200, rounds = 1 }
"""
COMMANDS = {
    "run": ["run", "spec.toml", "--out", "out"],
    "train": ["train", "labels", "--spec", "spec.toml", "-o", "out/model.slidebox"],
}


@pytest.mark.parametrize(("name", "blow"), [("run", signal.SIGINT), ("train", signal.SIGKILL)])
def test_a_stopped_training_leaves_the_earlier_model_and_can_be_run_again(
    name, blow, tmp_path, monkeypatch, cli
):
    monkeypatch.chdir(tmp_path)
    write_voc(tmp_path / "labels", [scene(seed) for seed in range(10)])
    (tmp_path / "spec.toml").write_text(SPEC)
    cli(*COMMANDS[name])
    earlier = (model := tmp_path / "out/model.slidebox").read_bytes()

    (tmp_path / "spec.toml").write_text("seed = 1" + SPEC)
    command = [sys.executable, "-m", "slidebox", *COMMANDS[name]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Round 0"))
        process.send_signal(blow)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0 and model.read_bytes() == earlier

    cli(*COMMANDS[name])
    assert slidebox.load(model).experiment["seed"] == 1
