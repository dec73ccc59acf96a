"""Each suppressor on few and many boxes, against OpenCV where it has the same rule."""

from functools import partial

import cv2
import numpy as np
from scipy.special import expit
from timing import cell, header, race, row

import slidebox

CASES = (100, 640), (3000, 640), (100_000, 640), (100_000, 4000), (100_000, 100_000)
"""So many boxes of 20 to 200 px, in a square of this side."""
MOST_PAIRS = 10**9
"""OpenCV compares each box with every one that it kept, which is not waited for past this."""


def scattered(count, spread):
    rng = np.random.default_rng(0)
    sizes = np.exp(rng.uniform(np.log(20), np.log(200), (count, 1)))
    return slidebox.boxes_around(rng.uniform(0, spread, (count, 2)), sizes), rng.random(count)


def timed(name, boxes, scores):
    table = {"name": name} | ({"measure": "union"} if name == "greedy" else {})
    sides = [partial(slidebox.structure(table, slidebox.Suppressor).suppress, boxes, scores)]
    if name == "greedy" and len(boxes) * len(sides[0]()[0]) < MOST_PAIRS:
        rectangles = np.hstack([boxes[:, :2], slidebox.boxes.sizes(boxes)])
        sides.append(partial(cv2.dnn.NMSBoxes, rectangles, scores.astype(np.float32), 0, 0.5))
    if name == "soft-nms" and len(boxes) ** 2 < MOST_PAIRS:
        rectangles = np.hstack([boxes[:, :2], slidebox.boxes.sizes(boxes)]).round().astype(np.int32)
        chances = expit(scores).astype(np.float32)
        sides.append(partial(cv2.dnn.softNMSBoxes, rectangles, chances, 0.01, 0.3))
    return cell(*race(*sides, seconds=0.5))


def main():
    header("Suppressor", *(f"{count:,} in {spread:,} px" for count, spread in CASES))
    for name in ("greedy", "soft", "soft-nms", "distance", "mean-shift"):
        row(f"`{name}`", *(timed(name, *scattered(*case)) for case in CASES))


if __name__ == "__main__":
    main()
