"""The sliding box against OpenCV's HOG on Terrace, and the focus of attention on the room.

Give the models of terrace-sliding-box.toml and room-heads.toml, or nothing to train them first.
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
from attrs import evolve
from timing import data_folder, header, race, versus

import slidebox
from slidebox_plugins.scanners.volumes.ablations import effort_with

EXPERIMENTS = Path(__file__).parents[1]


def model_and_test_data(name, model):
    spec, data = EXPERIMENTS / name, data_folder()
    with tempfile.TemporaryDirectory() as folder:
        detector = slidebox.load(model) if model else slidebox.run(spec, data, folder).detector
    return detector, slidebox.read_sources(slidebox.load_spec(spec).data.test, data)


def terrace(model):
    detector, samples = model_and_test_data("terrace-sliding-box.toml", model)
    frames, _ = slidebox.multiview.read_views(
        max(samples, key=lambda sample: len(sample.boxes)).image
    )
    cv2.setNumThreads(1)
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(hog.getDefaultPeopleDetector())
    bgr = [frame[..., ::-1].copy() for frame in frames]

    def peer():
        return [hog.detectMultiScale(frame, winStride=(8, 8), scale=1.05) for frame in bgr]

    header("Task", "slidebox", "OpenCV", "Ratio")
    ours = partial(detector.detect, frames, threads=1)
    versus("Terrace, four views of 360x288, one thread", *race(ours, peer))


def room(model):
    detector, samples = model_and_test_data("room-heads.toml", model)
    protocol = slidebox.structure("moda", slidebox.evaluation.Protocol)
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
    models = [*sys.argv[1:], None, None]
    terrace(models[0])
    room(models[1])
