"""What .ci/minimums runs. It uses the installed package alone, and only what a user installs."""

import importlib
import json
import subprocess
import sys
from pathlib import Path

import av
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image

import slidebox

QUICKSTART = Path(__file__).parents[1] / "experiments" / "quickstart.toml"
QUICK = {"training.rounds": 0, "training.random_negatives": 200, "scanner.scales": [0.6]}


def command(*arguments):
    done = subprocess.run(
        [sys.executable, "-m", "slidebox", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def detect(run, path, *options):
    """The boxes in each frame."""
    lines = command("detect", run / "model.slidebox", path, "--format", "jsonl", *options)
    frames = [json.loads(line)["detections"] for line in lines.splitlines()]
    return [np.array([each["box"] for each in frame]).reshape(-1, 4) for frame in frames]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    command("run", QUICKSTART, "--out", out := tmp_path_factory.mktemp("run"))
    return out


@pytest.fixture(scope="module")
def scene(run):
    """An image of an even size, as video codecs need, and the best detection in it."""
    sample = slidebox.read_sources(slidebox.load_spec(QUICKSTART).data.test, Path())[0]
    height, width = (side // 16 * 16 for side in sample.image.shape[:2])
    image = Image.fromarray(sample.image[:height, :width]).convert("RGB")
    return image, slidebox.load(run / "model.slidebox").detect(image).boxes[:1]


def test_the_quickstart_finds_faces_and_loses_no_plot(run):
    assert json.loads((run / "metrics.json").read_text())["ap"] > 0.8
    assert "could not be made" not in (run / "report.html").read_text()
    assert list(run.glob("plots/*.svg"))


@pytest.mark.parametrize(("name", "codec"), [("a.mp4", "h264"), ("a.mpg", "mpeg2video")])
def test_a_video_is_searched_and_drawn(run, scene, name, codec, tmp_path):
    image, best = scene
    with av.open(tmp_path / name, "w") as container:
        stream = container.add_stream(codec, 25)
        (stream.width, stream.height), stream.bit_rate = image.size, 4_000_000
        for _ in range(5):
            container.mux(stream.encode(av.VideoFrame.from_image(image)))
        container.mux(stream.encode())
    frames = detect(run, tmp_path / name, "--draw", tmp_path / "drawn")
    assert len(frames) == 5 and all(slidebox.iou(best, boxes).max() > 0.6 for boxes in frames)
    assert (tmp_path / "drawn" / "a.mp4").exists()


WRITERS = {
    "a.avif": lambda image, path: image.save(path, quality=90),
    "a.heic": lambda image, path: pillow_heif.from_pillow(image).save(path, quality=90),
    "a.tif": lambda image, path: tifffile.imwrite(
        path, np.asarray(image, np.uint16) * 257, compression="lzw"
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_an_image_is_searched(run, scene, name, tmp_path):
    image, best = scene
    WRITERS[name](image, tmp_path / name)
    (boxes,) = detect(run, tmp_path / name)
    assert slidebox.iou(best, boxes).max() > 0.6


@pytest.mark.parametrize(
    ("estimator", "options"),
    [
        ("GradientBoostingClassifier", {"n_estimators": 10, "max_features": 20}),
        ("HistGradientBoostingClassifier", {"max_iter": 3}),
    ],
)
def test_a_stored_estimator_scores_as_it_did(scene, estimator, options, tmp_path):
    classifier = {"name": "sklearn", "estimator": estimator, "options": options}
    spec = slidebox.load_spec(QUICKSTART, QUICK | {"classifier": classifier})
    detector = slidebox.fit(spec, slidebox.read_sources(spec.data.train, Path())).detector
    detector.save(tmp_path / "model.slidebox")
    before, after = (
        each.detect(scene[0], -1).scores
        for each in (detector, slidebox.load(tmp_path / "model.slidebox"))
    )
    assert len(before) and np.array_equal(before, after)


def test_a_sweep_has_its_report(tmp_path):
    spec = QUICKSTART.with_name("quickstart-sweep.toml")
    two_runs = {"sweep.seeds": [0], "sweep.values": {"descriptor.bins": [6, 9]}}
    assert not slidebox.sweep(spec, out=tmp_path, overrides=QUICK | two_runs).failures
    assert "could not be made" not in (tmp_path / "report.html").read_text()


@pytest.mark.parametrize(
    "module", ["distributed", "huggingface_hub", "onnx", "onnxruntime", "safetensors.numpy"]
)
def test_the_other_libraries_load_beside_these(module):
    importlib.import_module(module)


def test_help_is_printed():
    assert "--format" in command("detect", "--help")
