"""The bundled models against two small networks, from RGB to boxes.

The first tables are for one thread and 640x480. Their times are of the processor, so other programs
disturb them little. A cascade's time depends on the picture, so they are means over photos of
people. ONNX Runtime has no switch that holds it to AVX2, so only on a processor without AVX-512 are
its times those of AVX2. Arguments are further models of people, for the second table.
"""

import sys
import time
from functools import partial

import cv2
import numpy as np
from peers import FastestDet, YuNet, YuNetInOnnxRuntime
from timing import SIZES, cell, data_folder, header, photos, race_on, ratio, row, shown, size_titles

import slidebox


def mean_times(sides, images, turns=5):
    """The sides take turns, and each has its median over the turns."""
    times = np.empty((turns + 1, len(sides)))
    for turn, index in np.ndindex(times.shape):
        started = time.process_time()
        for image in images:
            sides[index](image)
        times[turn, index] = (time.process_time() - started) / len(images)
    return np.median(times[1:], axis=0)


def compare(models, peers, images):
    ours = [partial(slidebox.load(name).detect, threads=1) for name in models]
    times = mean_times([*ours, *peers.values()], images)
    theirs = times[len(models) :]
    header("Model", "Time", *(f"{n}, {shown(t)}" for n, t in zip(peers, theirs, strict=True)))
    for name, own in zip(models, times, strict=False):
        row(f"`{name}`", shown(own), *(ratio(own, other) for other in theirs))


def by_size(name, title, peer, sizes):
    detector = slidebox.load(name)
    for threads in (1, 2):
        cv2.setNumThreads(threads)
        sides = [partial(detector.detect, threads=threads)], [peer(threads=threads)]
        cells = [cell(*race_on(photos(*size), *sides)) for size in sizes]
        row(f"`{name}`", title, str(threads), *cells)


def main(*more_people):
    paths = slidebox.images.list_images(data_folder() / "INRIAPerson/Test/pos")[::10]
    images = [cv2.resize(slidebox.images.read_image(path), (640, 480)) for path in paths]
    yunets = {"YuNet at half size": YuNet(), "The same in ONNX Runtime": YuNetInOnnxRuntime()}
    compare(["face", "face-classical"], yunets, images)
    compare(["person", "person-classical", *more_people], {"FastestDet": FastestDet()}, images)
    header("Model", "Peer", "Threads", *size_titles())
    by_size("face", "YuNet at half size, in OpenCV", lambda threads: YuNet(), SIZES)
    by_size("face", "The same in ONNX Runtime", YuNetInOnnxRuntime, SIZES)
    by_size("person", "FastestDet, always at 352x352", FastestDet, [SIZES[0][::-1], *SIZES[1:]])


if __name__ == "__main__":
    main(*sys.argv[1:])
