"""What the benchmarks share: inputs, a fair clock and tables."""

import os
import subprocess
import sys
import time
from itertools import cycle, product
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

SIZES = (160, 120), (640, 480), (3840, 2160)
SLIDEBOX = sys.executable, "-m", "slidebox"


def photo(width, height, colour=True):
    """Four of scikit-image's photos as one, repeated rather than blurred where it is too small."""
    sources = (skimage.data.astronaut, skimage.data.coffee, skimage.data.rocket, skimage.data.cat)
    a, b, c, d = (np.array(Image.fromarray(source()).resize((480, 360))) for source in sources)
    mosaic = Image.fromarray(np.vstack([np.hstack([a, b]), np.hstack([c, d])]))
    mosaic = mosaic if colour else mosaic.convert("L")
    if width <= mosaic.width and height <= mosaic.height:
        return np.array(mosaic.resize((width, height)))
    repeats = height // mosaic.height + 1, width // mosaic.width + 1, *[1] * colour
    return np.tile(mosaic, repeats)[:height, :width].copy()


def photos(width, height, colour=True):
    """PASCAL VOC's photos of people in dlib-faces, which no bundled model was trained on.

    Up to 640x480 each is resized to that size. A larger image is one, tiled from them all.
    """
    paths = sorted((data_folder() / "dlib-faces").glob("*.jpg"))
    size = min(width, 640), min(height, 480)
    tiles = [Image.open(path).convert("RGB" if colour else "L").resize(size) for path in paths]
    if size != (width, height):
        whole = Image.new(tiles[0].mode, (width, height))
        corners = product(range(0, width, size[0]), range(0, height, size[1]))
        for corner, tile in zip(corners, cycle(tiles)):
            whole.paste(tile, corner)
        tiles = [whole]
    return [np.array(tile) for tile in tiles]


def data_folder():
    if "SLIDEBOX_DATA" not in os.environ:
        raise SystemExit("Set SLIDEBOX_DATA to the folder of data sets; see docs/data.md.")
    return Path(os.environ["SLIDEBOX_DATA"]).resolve()


def race(*sides, seconds=1.5, least=3, warm=None):
    """The median time of each side, after a warm-up of all, or of the first `warm`.

    They take turns, so that drift hits all. A turn is several calls if they are short, since a
    library's idle threads spin for a while and would slow the other side's first call.
    """
    times = [[] for _ in sides]
    for side in sides[:warm]:
        side()
    deadline = time.perf_counter() + seconds
    while min(map(len, times)) < least or time.perf_counter() < deadline:
        for side, own in zip(sides, times, strict=True):
            turn_ends = time.perf_counter() + 0.1
            while (started := time.perf_counter()) < turn_ends:
                side()
                own.append(time.perf_counter() - started)
    return [float(np.median(own)) for own in times]


def race_on(images, ours, peers=(), seconds=1):
    """Each side's time for an image. A peer needs no warm-up: it runs often, or takes seconds."""
    is_large = images[0].shape[0] > 1000
    sides = [lambda side=side: [side(image) for image in images] for side in (*ours, *peers)]
    times = race(*sides, seconds=seconds, least=1 if is_large else 2, warm=len(ours))
    return [each / len(images) for each in times]


def race_through(images, ours, peer):
    """Each side's mean time over many images, each seen once. A turn is four images."""
    for side in ours:
        for image in images:
            side(image)
    totals = np.zeros(len(ours) + 1)
    for first, (index, side) in product(range(0, len(images), 4), enumerate([*ours, peer])):
        started = time.perf_counter()
        for image in images[first : first + 4]:
            side(image)
        totals[index] += time.perf_counter() - started
    return totals / len(images)


def command(*words, **environment):
    """A side for `race` that runs a program."""
    options = {"check": True, "capture_output": True, "env": os.environ | environment}
    return lambda: subprocess.run(list(map(str, words)), **options)


def shown(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def ratio(ours, theirs):
    return f"{theirs / ours:.1f}x" if theirs < 20 * ours else f"{theirs / ours:.0f}x"


def cell(ours, theirs=None):
    """Our time, and how many times as long the peer takes."""
    return f"{shown(ours)}, {ratio(ours, theirs)}" if theirs else shown(ours)


def header(*titles):
    print("", f"| {' | '.join(titles)} |", "|---" + "|--:" * (len(titles) - 1) + "|", sep="\n")


def row(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def size_titles(sizes=SIZES):
    return [f"{width}x{height}" for width, height in sizes]


def versus(task, ours, theirs):
    """A row under `header(task, "slidebox", peer, "Ratio")`."""
    row(task, shown(ours), shown(theirs), ratio(ours, theirs))
