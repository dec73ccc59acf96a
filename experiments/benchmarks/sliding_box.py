"""Accuracy, speed and memory with several cameras on Terrace, and the focus on the room.

Give the models of terrace-sliding-box.toml, room-heads.toml and `lift` with footage, or nothing to
train them first.
"""

import contextlib
import shutil
import sys
import tempfile
from fractions import Fraction
from functools import partial
from itertools import cycle
from pathlib import Path

import cv2
from attrs import evolve
from scale import measure
from timing import data_folder, header, race, row, versus

import slidebox
from slidebox.evaluation import Protocol, predict
from slidebox.images.video import Frame, writing_frames
from slidebox_plugins.scanners.volumes.ablations import effort_with

EXPERIMENTS = Path(__file__).parents[1]


def model_and_test_data(name, model):
    spec, data = EXPERIMENTS / name, data_folder()
    with tempfile.TemporaryDirectory() as folder:
        detector = slidebox.load(model) if model else slidebox.run(spec, data, folder).detector
    return detector, slidebox.read_sources(slidebox.load_spec(spec).data.test, data)


def self_trained(model):
    """From the frames of Terrace's first half, without their labels."""
    if model:
        return slidebox.load(model)
    terrace = data_folder() / "terrace"
    with tempfile.TemporaryDirectory() as folder:
        for sample in slidebox.read_labels(terrace, "train"):
            for frame in sample.image.images:
                (own := Path(folder, frame.parent.name)).mkdir(exist_ok=True)
                shutil.copy(frame, own)
        return slidebox.lift("person", terrace / "calibration", footage=folder)


def accuracy(detectors, samples):
    header("Model", "MODA", "MODA, under the radius", "MODP", "AP in 3D")
    moda = slidebox.structure("moda", Protocol)
    for name, detector in detectors.items():
        predictions = predict(detector, samples, None, name)
        usual, strict = (
            evolve(moda, inclusive=i).measure(predictions).metrics for i in (True, False)
        )
        row(
            name, *(f"{x:.3f}" for x in (usual["moda"], strict["moda"], usual["modp"], usual["ap"]))
        )


def speed(detectors, samples):
    instants = [slidebox.multiview.read_views(sample.image)[0] for sample in samples[::16]]
    cv2.setNumThreads(1)
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    bgr = [frame[..., ::-1].copy() for frames in instants for frame in frames]

    def peer():
        return [hog.detectMultiScale(frame, winStride=(8, 8), scale=1.05) for frame in bgr]

    def ours(detector):
        return [detector.detect(frames, threads=1) for frames in instants]

    header("Four views of 360x288, one thread", "slidebox", "OpenCV", "Ratio")
    *times, theirs = race(*(partial(ours, each) for each in detectors.values()), peer, least=5)
    for name, seconds in zip(detectors, times, strict=True):
        versus(name, seconds / len(instants), theirs / len(instants))


def memory(detector, samples, lengths=(50, 500)):
    header("Input", "Jobs", "Time", "Peak memory")
    instants = [slidebox.multiview.read_views(sample.image)[0] for sample in samples[:50]]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        detector.save("lifted.slidebox")
        for length in lengths:
            Path(str(length)).mkdir()
            for view in range(len(instants[0])):
                with (
                    Path(f"{length}/{view}.mp4").open("wb") as file,
                    writing_frames(file, "") as write,
                ):
                    for number, frames in zip(range(length), cycle(instants)):
                        write(Frame(frames[view], number / 25, Fraction(25)))
            measure("lifted.slidebox", f"four videos of {length} frames", str(length), 2)


def terrace(model, self_trained_model):
    trained, samples = model_and_test_data("terrace-sliding-box.toml", model)
    detectors = {
        "`lift person`": (lifted := slidebox.lift("person", data_folder() / "terrace/calibration")),
        "The same, with footage": self_trained(self_trained_model),
        "`terrace-sliding-box.toml`": trained,
    }
    accuracy(detectors, samples)
    speed(detectors, samples)
    memory(lifted, samples)


def room(model):
    detector, samples = model_and_test_data("room-heads.toml", model)
    protocol = slidebox.structure("moda", Protocol)
    scanners = detector.pipeline.scanner.with_other_focus()
    efforts = [effort_with(each, detector, samples, protocol, jobs=1) for each in scanners]
    whole = efforts[0]
    print("\n| Focus threshold | Boxes | Times fewer | Recall | Precision |\n|---|--:|--:|--:|--:|")
    own = detector.pipeline.scanner.focus.cut(detector.pipeline.scanner.site.finder)
    for effort in efforts:
        focus = effort.scanner.focus
        name = f"{focus.threshold:.2f}{' (own)' * (focus.threshold == own)}" if focus else "none"
        print(
            f"| {name} | {effort.boxes:,.0f} | {whole.boxes / max(effort.boxes, 1):.1f} "
            f"| {effort.recall:.3f} | {effort.precision:.3f} |"
        )
    unfocused = evolve(detector, pipeline=evolve(detector.pipeline, scanner=whole.scanner))
    header("Task", "With the focus", "Without", "Ratio")
    sides = (partial(each.detect, samples[0].image, threads=1) for each in (detector, unfocused))
    versus("The room, four views of 320x240, one thread", *race(*sides))


if __name__ == "__main__":
    models = [*sys.argv[1:], None, None, None]
    terrace(models[0], models[2])
    room(models[1])
