"""What the benchmarks share: inputs, a fair clock and a table."""

import os
import time

import numpy as np
import skimage.data
from PIL import Image


def photo(width, height):
    """A colour photo of scikit-image's, tiled rather than blurred when it is too small."""
    source = skimage.data.stereo_motorcycle()[0]
    if width <= source.shape[1] and height <= source.shape[0]:
        return np.array(Image.fromarray(source).resize((width, height)))
    padding = [(0, max(height - source.shape[0], 0)), (0, max(width - source.shape[1], 0)), (0, 0)]
    return np.pad(source, padding, "reflect")[:height, :width].copy()


def data_folder():
    if "SLIDEBOX_DATA" not in os.environ:
        raise SystemExit("Set SLIDEBOX_DATA to the folder of data sets; see docs/data.md.")
    return os.environ["SLIDEBOX_DATA"]


def race(*sides, seconds=3.0, least=3):
    """The median time of each side, after a warm-up.

    They take turns, so that drift hits all. A turn is several calls if they are short, since a
    library's idle threads spin for a while and would slow the other side's first call.
    """
    times = [[] for _ in sides]
    for side in sides:
        side()
    deadline = time.perf_counter() + seconds
    while len(times[0]) < least or time.perf_counter() < deadline:
        for side, own in zip(sides, times, strict=True):
            turn_ends = time.perf_counter() + 0.15
            while (started := time.perf_counter()) < turn_ends:
                side()
                own.append(time.perf_counter() - started)
    return [float(np.median(own)) for own in times]


def header(peer="Peer"):
    print(f"| Task | slidebox | {peer} | Ratio |\n|---|--:|--:|--:|")


def row(task, ours, theirs=None):
    def shown(seconds):
        return f"{seconds:.2f} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"

    peer = f"{shown(theirs)} | {theirs / ours:.2f}x" if theirs else " | "
    print(f"| {task} | {shown(ours)} | {peer} |", flush=True)
