"""Exported graphs in ONNX Runtime against the models that they came from, on one thread."""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
from attrs import evolve
from PIL import Image
from timing import data_folder, header, race, row, shown

import slidebox
from slidebox.evaluation import Predictions, Protocol, assess
from slidebox.images import read_image

SIZE, DATA = (640, 480), data_folder()
SUITE = DATA / "suite"


def fitted(sample):
    """Shrunk to fit the graph's size, and padded."""
    photo = Image.fromarray(read_image(sample.image)).convert("RGB")
    width, canvas = photo.width, Image.new("RGB", SIZE)
    photo.thumbnail(SIZE)
    canvas.paste(photo)
    return evolve(sample, image=np.array(canvas), boxes=sample.boxes * photo.width / width)


def graph_of(detector, size=SIZE, threads=1):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # which would slow ours
    with tempfile.TemporaryDirectory() as folder:
        slidebox.export_model("onnx", detector, path := Path(folder, "model.onnx"), size=size)
        session = onnxruntime.InferenceSession(path, options)
    labels = np.array(json.loads(session.get_modelmeta().custom_metadata_map["classes"]))

    def detect(image):
        boxes, scores, classes = session.run(["boxes", "scores", "classes"], {"image": image})
        return slidebox.Detections(boxes, scores, labels[classes])

    return detect


def shared(these, those):
    pairs = zip(these, those, strict=True)
    same = [
        (slidebox.iou(a.boxes, b.boxes) >= 0.8) & (a.labels[:, None] == b.labels) for a, b in pairs
    ]
    return np.concatenate([each.any(axis=1) for each in same]).mean()


def compare(name, detector, labels, iou=0.5):
    samples = [fitted(sample) for sample in slidebox.read_labels(labels)[:150]]
    sides = partial(detector.detect, threads=1), graph_of(detector)
    ours, theirs = ([side(sample.image).upright() for sample in samples] for side in sides)
    protocol = slidebox.structure({"name": "voc", "iou": iou}, Protocol)
    classes = detector.labels if len(detector.labels) > 1 else ()
    precisions = [
        assess(Predictions(samples, found, classes=classes), [protocol]).metrics["ap"]
        for found in (ours, theirs)
    ]
    times = race(*(lambda s=side: [s(each.image) for each in samples[:5]] for side in sides))
    row(
        name,
        f"{min(shared(ours, theirs), shared(theirs, ours)):.1%} of {sum(map(len, ours))}",
        ", ".join(f"{each:.3f}" for each in precisions),
        ", ".join(shown(each / 5) for each in times),
    )


def main():
    header("Model", "Boxes shared", "AP: slidebox, graph", "Time: slidebox, graph")
    compare(
        "`face`", slidebox.load("face"), DATA / "faces/test_scenes/ground_truth_bboxes.txt", 0.3
    )
    compare("`person`", slidebox.load("person"), DATA / "INRIAPerson/Test/annotations")
    for name, folder, options in (
        ("Chess, pretrained", "chess", {}),
        ("Chess, classical", "chess", {"classical": True}),
        ("Screws, turning", "screws", {"classical": True, "turn": 180}),
    ):
        trained = slidebox.train(SUITE / folder / "train", **options).detector
        compare(name, trained, SUITE / folder / "test")


if __name__ == "__main__":
    main()
