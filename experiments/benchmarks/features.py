"""Stages, turning and exported graphs, by the size of the image and the number of threads."""

from functools import partial

import cv2
from attrs import evolve, frozen
from detection import their_faces
from export import graph_of
from timing import SIZES, cell, data_folder, header, photos, race_on, row, shown, size_titles

import slidebox

TURN, HAAR_STEP = 45, 30
"""A frontal cascade finds faces up to about 15 degrees off, so it needs a copy every 30."""


@frozen(kw_only=True)
class Skipped(slidebox.Stage):
    """Is given the boxes that `stage` would get, and drops them."""

    name = "skipped"
    stage: slidebox.Stage

    def taken(self, scores, scanned):
        return self.stage.taken(scores, scanned)

    def apply(self, found, scanned):
        return found[:0]


def stages(name, detector):
    scan = evolve(detector.single(), stages=(Skipped(stage=detector.single().stages[0]),))
    for threads in (1, 2):
        sides = [partial(each.detect, threads=threads) for each in (detector, scan)]
        times = [race_on(photos(*size), sides) for size in SIZES]
        row(name, str(threads), *(f"{shown(a)}, {max(0, 1 - b / a):.0%}" for a, b in times))


def haar_on_turned_copies(image):
    height, width = image.shape[:2]
    for angle in range(-TURN + HAAR_STEP // 2, TURN, HAAR_STEP):
        matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
        their_faces(cv2.warpAffine(image, matrix, (width, height)))


def turning(name):
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        ours = [partial(slidebox.load(name).detect, threads=threads, turn=TURN)]
        # At 4K the peer would take minutes.
        peers = [haar_on_turned_copies], [haar_on_turned_copies], []
        times = [
            race_on(photos(*size)[:3], ours, peer) for size, peer in zip(SIZES, peers, strict=True)
        ]
        row(f"`{name}`", str(threads), *(cell(*each) for each in times))


def exported(name):
    detector = slidebox.load(name)
    for threads in (1, 2):
        ours = [partial(detector.detect, threads=threads)]
        times = [race_on(photos(*s), [*ours, graph_of(detector, s, threads)]) for s in SIZES]
        row(f"`{name}`", str(threads), *(cell(*each) for each in times))


def main():
    header("Model, and its stages' share", "Threads", *size_titles())
    for name in ("person", "face", "person-classical"):
        stages(f"`{name}`", slidebox.load(name))
    for name, classical in ("`train`", False), ("`train --classical`", True):
        labels = data_folder() / "dlib-faces/training.xml"
        stages(f"{name} on faces", slidebox.train(labels, classical=classical).detector)
    header(f"`--turn {TURN}`, against Haar on turned copies", "Threads", *size_titles())
    for name in ("face", "face-classical"):
        turning(name)
    header("Model, against its graph in ONNX Runtime", "Threads", *size_titles())
    for name in ("person", "face"):
        exported(name)


if __name__ == "__main__":
    main()
