"""Hypothesis strategies for what components are given."""

from collections.abc import Callable

import numpy as np
from hypothesis import strategies as st

from slidebox.support.arrays import Array, Boxes

type Shape = tuple[int, ...]
SEEDS = st.integers(0, 2**32 - 1)

EXTREMES: dict[str, Callable[[Shape], Array]] = {
    "black": lambda shape: np.zeros(shape, np.uint8),
    "white": lambda shape: np.full(shape, 255, np.uint8),
    "flat grey": lambda shape: np.full(shape, 128, np.uint8),
    "chequered": lambda shape: (np.indices(shape).sum(axis=0) % 2 * 255).astype(np.uint8),
    "striped": lambda shape: (np.indices(shape)[1] // 2 % 2 * 255).astype(np.uint8),
    "nearly black": lambda shape: (np.indices(shape).sum(axis=0) % 17 == 0).astype(np.uint8),
}


@st.composite
def images(
    draw: st.DrawFn,
    size: tuple[int, int] | None = None,
    colour: bool | None = None,
    extremes: bool = True,
) -> Array:
    """uint8 images of `size` (width, height), as (height, width) or (height, width, 3).

    They are textured or, with `extremes`, sometimes flat or of full contrast.
    """
    width, height = size or draw(st.tuples(st.integers(1, 96), st.integers(1, 96)))
    colour = draw(st.booleans()) if colour is None else colour
    shape = (height, width, 3) if colour else (height, width)
    if extremes and draw(st.booleans()):
        return EXTREMES[draw(st.sampled_from(list(EXTREMES)))](shape)
    # From a seed, since Hypothesis is slow to draw thousands of pixels, and makes most equal.
    rng, grain = np.random.default_rng(draw(SEEDS)), draw(st.integers(3, 9))
    patches = rng.integers(0, 192, shape, np.uint8).repeat(grain, axis=0).repeat(grain, axis=1)
    return np.asarray(patches[:height, :width] + rng.integers(0, 64, shape, np.uint8))


@st.composite
def boxes(draw: st.DrawFn, dimensions: int = 2, min_count: int = 0, max_count: int = 40) -> Boxes:
    """Boxes in crowds, as a scan gives them. Corners are whole numbers, so some coincide."""
    count, rng = draw(st.integers(min_count, max_count)), np.random.default_rng(draw(SEEDS))
    crowds = rng.integers(-20, 120, (3, dimensions))
    low = rng.choice(crowds, count) + 4 * rng.integers(-2, 3, (count, dimensions))
    return np.hstack([low, low + rng.choice([16, 20, 32, 48], (count, 1))]).astype(np.float64)


@st.composite
def scored_boxes(
    draw: st.DrawFn, dimensions: int = 2, min_count: int = 0, max_count: int = 40
) -> tuple[Boxes, Array]:
    """`boxes` with scores of either sign, often tied."""
    found, rng = draw(boxes(dimensions, min_count, max_count)), np.random.default_rng(draw(SEEDS))
    return found, rng.normal(0.5, 1, len(found)).round(draw(st.sampled_from([0, 6])))
