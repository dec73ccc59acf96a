"""The classifier, and the checks of its arrays.

A cascade is a list of nodes, tree after tree and stage after stage. Its arrays are:

    size              the window's width and height
    stage_ends        how many nodes there are up to the end of each stage
    stage_thresholds  the sum of leaves that a window needs to pass each stage
    links             a node's number in its tree, and those of its children; 0 for a leaf
    leaves            the value of the left and of the right child, where that is a leaf
    rectangles        x, y, width and height: up to three for Haar, and the first block for LBP
    weights, tilted, thresholds   Haar: windows under the threshold go left
    subsets                       LBP: a bit for each of the 256 codes, set if it goes left
"""

import math
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Classifier,
    Features,
    Floats,
    Pipeline,
    Scorer,
    SlideboxError,
    TrainingSet,
    parameter,
)
from slidebox.components import for_kernel, stored_array
from slidebox_plugins.classifiers.viola_jones.stages import Nodes, run_stages
from slidebox_plugins.descriptors.pixels import Patches, Pixels

MAX_TREE_NODES = 1024
MAX_AREA = 256 * 256
"""Of a window. The sum of its squared pixels has to fit in 32 bits."""
IMPORTED = "viola-jones is not trained here; `slidebox import opencv-cascade` makes it."


@frozen(kw_only=True)
class ViolaJones(Classifier):
    """Stages of boosted trees on Haar-like features or LBP, from `slidebox import opencv-cascade`.

    It needs the descriptor `pixels`. To train a cascade, use `boosted-trees`.
    """

    name = "viola-jones"
    exemptions: ClassVar[dict[str, str]] = dict.fromkeys(
        (
            *("spec-round-trip", "declared-shape", "repeatable-fit", "input-untouched", "learns"),
            *("independent-rows", "fast-path", "save-and-load", "checked-restore", "threads"),
            *("awkward-rows", "graded-scores", "boundary", "onnx"),
        ),
        IMPORTED,
    )

    skip: bool = parameter(
        True, "Pass over the window after one that fails the first stage, as OpenCV does."
    )

    def check(self, pipeline: Pipeline) -> None:
        if pipeline.descriptor != Pixels(normalise=False) or pipeline.reducer:
            raise ValueError(
                f"needs the descriptor pixels, not normalised, and no reducer. {IMPORTED}"
            )

    def fit(self, examples: TrainingSet) -> Scorer:
        raise SlideboxError(f"{IMPORTED} To train a cascade, use boosted-trees.")

    def restore(self, arrays: Mapping[str, Array], width: int) -> Scorer:
        own: dict[str, Array] = {}

        def read(name: str, shape: tuple[int | None, ...], kind: type = np.int32) -> Array:
            return own.setdefault(name, stored_array(arrays, name, shape, kind))

        size, ends = read("size", (2,)), read("stage_ends", (None,))
        links = read("links", (None, 3))
        count, area = len(links), math.prod(size.tolist())
        if size.min() < 4 or area != width or area > MAX_AREA:
            raise SlideboxError(f"its window must have {width} pixels, and at most {MAX_AREA}")
        if not len(ends) or ends[-1] != count or np.diff(ends.astype(int), prepend=0).min() < 1:
            raise SlideboxError("it needs stages, and each stage needs trees")
        if links.min() < 0 or links.max() >= MAX_TREE_NODES:
            raise SlideboxError(f"a tree's nodes must be numbered from 0 to {MAX_TREE_NODES - 1}")
        if "subsets" in arrays:
            subsets = read("subsets", (count, 8))
            corners = _block_corners(read("rectangles", (count, 1, 4)))
            weights, thresholds = np.empty((0, 3), np.float32), np.empty(0, np.float32)
        else:
            subsets = np.empty((0, 8), np.int32)
            tilted = read("tilted", (count,), np.bool_)
            corners = _haar_corners(read("rectangles", (count, 3, 4)), tilted)
            weights = read("weights", (count, 3), np.float32)
            thresholds = read("thresholds", (count,), np.float32)
        if own["rectangles"].min() < 0 or corners.min() < 0 or (corners[..., :2] > size).any():
            raise SlideboxError("a feature reaches outside the window")
        nodes = Nodes(
            ends,
            read("stage_thresholds", ends.shape, np.float32),
            links,
            read("leaves", (count, 2), np.float32),
            for_kernel(corners, np.int32),
            weights,
            thresholds,
            subsets,
            tree_size=int(links.max()) + 1,
            tilted=bool(corners[..., 2].any()),
        )
        return CascadeScorer(own, nodes, (int(size[0]), int(size[1])), self.skip)


@frozen(eq=False)
class CascadeScorer(Scorer):
    """The last stage's sum for a window that passes every stage, and minus infinity for others."""

    _arrays: dict[str, Array]
    nodes: Nodes
    size: tuple[int, int]
    skip: bool

    @property
    def floor(self) -> float:
        return min(self.boundary, 0.0)

    @property
    def boundary(self) -> float:
        return float(self.nodes.stage_thresholds[-1])

    def score(self, features: Features) -> Floats:
        if isinstance(features, Patches) and len(features):
            if features.lattice.window.size != self.size:
                raise SlideboxError(f"This cascade needs a window of {self.size}.")
            return self._scan(features.image, features.lattice.stride, self.skip).reshape(-1)
        if features.width != math.prod(self.size):
            raise SlideboxError(f"This cascade needs the pixels of a window of {self.size}.")
        # Loose windows, one under the other, are an image that is one window wide.
        width, height = self.size
        images = [np.rint(255 * batch).reshape(-1, width) for batch in features.batches()]
        scores = [self._scan(image, 1, False)[::height, 0] for image in images if len(image)]
        return np.concatenate([np.empty(0, np.float32), *scores])

    def _scan(self, image: Array, stride: int, skip: bool) -> Floats:
        return run_stages(for_kernel(image, np.uint8), self.size, stride, self.nodes, skip)

    def arrays(self) -> dict[str, Array]:
        return self._arrays


def _haar_corners(rectangles: Array, tilted: Array) -> Array:
    """(nodes, 12, 3): the x, y and table of four corners for each rectangle."""
    x, y, width, height = np.moveaxis(rectangles.astype(np.int64), 2, 0)
    turned = tilted[:, None] & np.ones_like(x, bool)
    # A tilted rectangle hangs from its top corner: its width runs down right, its height down left.
    across, down = (width, width * turned), (-height * turned, height)
    corners = [
        (x + i * across[0] + j * down[0], y + i * across[1] + j * down[1], turned)
        for j, i in np.ndindex(2, 2)
    ]
    return np.array(corners).transpose(2, 3, 0, 1).reshape(-1, 12, 3)


def _block_corners(rectangles: Array) -> Array:
    """(nodes, 16, 3): the corners of 3x3 blocks, row by row."""
    x, y, width, height = rectangles[:, 0].astype(np.int64).T
    corners = [(x + i * width, y + j * height, 0 * x) for j, i in np.ndindex(4, 4)]
    return np.array(corners).transpose(2, 0, 1)
