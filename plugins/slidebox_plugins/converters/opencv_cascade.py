"""OpenCV's Haar and LBP cascades."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element, ParseError, fromstring

import numpy as np
from attrs import frozen

from slidebox import Array, Detector, Pipeline, SlideboxError, Window, parameter
from slidebox.components import Converter, StagedDetector, read_bytes
from slidebox_plugins.classifiers.viola_jones.classifier import ViolaJones
from slidebox_plugins.descriptors.pixels import Pixels
from slidebox_plugins.scanners.opencv_pyramid import OpenCvPyramid
from slidebox_plugins.suppressors.neighbours import Neighbours

SLACK = 1e-5
"""What OpenCV takes off each stage's threshold, which is often exactly a sum of leaves."""
TYPES = {"leaves": np.float32, "weights": np.float32, "thresholds": np.float32, "tilted": np.bool_}


@frozen(kw_only=True)
class OpenCvCascade(Converter):
    """The XML of `cv2.CascadeClassifier`, Haar or LBP, in its present layout or its old one.

    A score is the number of windows in a group. The threshold of 4 is OpenCV's `minNeighbors=3`.
    """

    name = "opencv-cascade"

    label: str = parameter("object", "What it detects.")

    def read(self, path: Path) -> Detector:
        content = read_bytes(path)
        try:
            with np.errstate(over="ignore"):  # infinities are refused by name
                arrays = _arrays(fromstring(content.lstrip()))
            pipeline = Pipeline(
                window=Window(tuple(arrays["size"].tolist())),
                descriptor=Pixels(normalise=False),
                classifier=ViolaJones(),
                scanner=OpenCvPyramid(),
                suppressor=Neighbours(score="count", whole_pixels=True),
            )
            scorer = pipeline.classifier.restore(arrays, pipeline.feature_count)
        except (ParseError, LookupError, ValueError, OverflowError, SlideboxError) as error:
            reason = str(error).rstrip(".")
            raise SlideboxError(f"Cannot import {path} as a cascade's XML: {reason}.") from None
        return StagedDetector(
            pipeline=pipeline, scorer=scorer, label=self.label, cut=scorer.floor, threshold=4
        )


class Node(NamedTuple):
    """A child is the number of a later node of the tree, or 0 with the value of a leaf."""

    children: list[tuple[int, float]]
    test: dict[str, Any]
    """Its part of the classifier's arrays."""


def _arrays(root: Element) -> dict[str, Array]:
    if root.tag != "opencv_storage" or not len(root):
        raise ValueError("it is not one of OpenCV's files")
    cascade = root[0]
    stages, is_old = _child(cascade, "stages"), cascade.find("size") is not None
    if is_old:
        size = _numbers(cascade, "size", int, 2)
        trees = [[list(_old_tree(tree)) for tree in _child(stage, "trees")] for stage in stages]
    else:
        size = _numbers(cascade, "width", int, 1) + _numbers(cascade, "height", int, 1)
        kind = (_child(cascade, "featureType").text or "").strip()
        if kind not in ("HAAR", "LBP"):
            raise ValueError(f"its features are {kind[:20]!r}, and only HAAR and LBP can be read")
        features = [*map(_haar if kind == "HAAR" else _lbp, _child(cascade, "features"))]
        trees = [
            [list(_tree(tree, features, kind)) for tree in _child(stage, "weakClassifiers")]
            for stage in stages
        ]
    rows = [_row(tree, index) for stage in trees for tree in stage for index in range(len(tree))]
    if not rows:
        raise ValueError("it has no trees")
    key = "stage_threshold" if is_old else "stageThreshold"
    thresholds = np.array([_numbers(stage, key, float, 1)[0] for stage in stages], np.float32)
    return {
        "size": np.array(size, np.int32),
        "stage_ends": np.cumsum([sum(map(len, stage)) for stage in trees], dtype=np.int32),
        "stage_thresholds": thresholds - np.float32(SLACK),
        **{key: np.array([row[key] for row in rows], TYPES.get(key, np.int32)) for key in rows[0]},
    }


def _row(tree: list[Node], index: int) -> dict[str, Any]:
    links, leaves = zip(*tree[index].children, strict=True)
    if any(link and not index < link < len(tree) for link in links):
        raise ValueError("a node's child is not a later node of its tree")
    return {"links": (index, *links), "leaves": leaves, **tree[index].test}


def _tree(tree: Element, features: list[dict[str, Any]], kind: str) -> Iterator[Node]:
    words, leaves = _numbers(tree, "internalNodes", str), _numbers(tree, "leafValues", float)
    step = 4 if kind == "HAAR" else 11
    if not words or len(words) % step:
        raise ValueError(f"<internalNodes> must hold {step} numbers for each node")
    for at in range(0, len(words), step):
        (left, right, feature), rest = map(int, words[at : at + 3]), words[at + 3 : at + step]
        if not 0 <= feature < len(features) or min(left, right) <= -len(leaves):
            raise ValueError("a node names a feature or a leaf that is not there")
        test = {"thresholds": float(rest[0])} if kind == "HAAR" else {"subsets": [*map(int, rest)]}
        children = [(link, 0.0) if link > 0 else (0, leaves[-link]) for link in (left, right)]
        yield Node(children, features[feature] | test)


def _old_tree(tree: Element) -> Iterator[Node]:
    for node in tree:
        children = [
            (_numbers(node, f"{side}_node", int, 1)[0], 0.0)
            if node.find(f"{side}_val") is None
            else (0, _numbers(node, f"{side}_val", float, 1)[0])
            for side in ("left", "right")
        ]
        (threshold,) = _numbers(node, "threshold", float, 1)
        yield Node(children, _haar(_child(node, "feature")) | {"thresholds": threshold})


def _haar(feature: Element) -> dict[str, Any]:
    parts = [(part.text or "").split() for part in _child(feature, "rects")]
    if not 1 <= len(parts) <= 3 or any(len(part) != 5 for part in parts):
        raise ValueError("a feature must have one to three rectangles of five numbers")
    parts += [["0"] * 5] * (3 - len(parts))
    return {
        "rectangles": [[int(word) for word in part[:4]] for part in parts],
        "weights": [float(part[4]) for part in parts],
        "tilted": int(feature.findtext("tilted", "0")) != 0,
    }


def _lbp(feature: Element) -> dict[str, Any]:
    return {"rectangles": [_numbers(feature, "rect", int, 4)]}


def _child(parent: Element, tag: str) -> Element:
    if (child := parent.find(tag)) is None:
        raise ValueError(f"<{tag}> is missing")
    return child


def _numbers(parent: Element, tag: str, kind: type, count: int | None = None) -> list[Any]:
    words = (_child(parent, tag).text or "").split()
    if count not in (None, len(words)):
        raise ValueError(f"<{tag}> has {len(words)} numbers, not {count}")
    return [kind(word) for word in words]
