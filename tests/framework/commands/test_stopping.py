import signal
import subprocess
import sys

import pytest
from PIL import Image

import slidebox
from slidebox.commands.detect import WORTH_FORKING
from toys import scene, write_voc

SPEC = """
window = { size = [32, 32], object = [24, 24] }
data = { train = [{ path = "labels" }] }
training = { random_negatives = 200, rounds = 1 }
"""
SLOW = 'classifier = { name = "boosted-trees", trees = 20000, depth = 4 }'
COMMANDS = {
    "run": ["run", "spec.toml", "--data", ".", "--out", "out"],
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

    (tmp_path / "spec.toml").write_text(SLOW + SPEC)
    command = [sys.executable, "-m", "slidebox", *COMMANDS[name]]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if line.startswith("Round 0"))
        process.send_signal(blow)
        assert "Traceback" not in process.stderr.read()
    assert process.returncode != 0 and model.read_bytes() == earlier

    (tmp_path / "spec.toml").write_text("seed = 1" + SPEC)
    cli(*COMMANDS[name])
    assert slidebox.load(model).experiment["seed"] == 1


@pytest.fixture
def many_images(tmp_path):
    for seed in range(WORTH_FORKING):
        Image.fromarray(scene(seed).image).save(tmp_path / f"{seed}.png")
    (tmp_path / "33.png").write_text("not an image")
    return tmp_path


def test_forked_jobs_give_what_one_job_does(model, many_images):
    words = [sys.executable, "-m", "slidebox", "detect", model, many_images, "--format", "jsonl"]
    one, two = (subprocess.run([*words, "--jobs", n], capture_output=True) for n in "12")
    assert one.stdout.count(b"score") > 40 and b"33.png" in two.stderr
    assert (one.stdout, one.returncode) == (two.stdout, two.returncode)


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_detect_leaves_no_process(model, many_images, blow):
    words = [
        sys.executable,
        "-um",
        "slidebox",
        "detect",
        model,
        *[many_images] * 40,
        "--jobs",
        "2",
    ]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for _ in range(20):
            process.stdout.readline()
        process.send_signal(blow)
        # The pipes close only when every process that holds them has ended.
        assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode not in (0, 1)
