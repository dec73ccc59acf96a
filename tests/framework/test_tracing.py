"""Traced arrays behave as NumPy's do."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from slidebox import Picture
from slidebox.boxes import TURNED, turned_boxes
from slidebox.testing.onnx_runner import run_traced
from slidebox.tracing import TracedPicture
from slidebox.tracing.turned import turned_overlaps

SEEDS = st.integers(0, 10**6)
FORMULAS = [
    lambda a, n: a[::-1, None, 1:-1][..., 0] * n[0, 1],
    lambda a, n: a[n[:, 0] % 5][:, -1] + a[a[:, 0] > 0].sum(),
    lambda a, n: np.column_stack([a[:, 0] // 0.3, a[:, 1] % 0.7, n[:, 0] // 2, n[:, 1] / 2]),
    lambda a, n: np.cos(np.arctan2(a, n)) + np.sin(np.arctan2(a, n)),
    lambda a, n: np.where((a > 0) & ~(n == 1) | (n != 0), a.clip(-0.5, 0.5), -n),
    lambda a, n: np.stack([(a > 0).all(axis=1), (a > 1).any(axis=1), a.argmin(axis=1)]),
    lambda a, n: a[: np.count_nonzero(a[:, 0] > 0)].cumsum(axis=1) @ a.T,
    lambda a, n: np.hsplit(np.pad(a, [(1, 0), (0, 2)], "edge"), [1, 3])[2].mean(axis=0),
    lambda a, n: np.vstack([np.full_like(a, 2) ** n, np.stack(np.nonzero(a > -9)).reshape(-1, 4)]),
]


@pytest.mark.parametrize("formula", FORMULAS)
def test_a_formula_gives_what_numpy_gives(formula):
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(5, 4)).astype(np.float32), rng.integers(-4, 4, (5, 4))
    (got,) = run_traced(lambda *traced: [formula(*traced)], *inputs)
    np.testing.assert_allclose(got, formula(*inputs), atol=1e-5, strict=False)
    assert got.shape == formula(*inputs).shape


@pytest.mark.parametrize("use", [bool, np.asarray, np.sort, lambda a: len(a[a > 0])])
def test_what_needs_values_is_refused(use):
    with pytest.raises(TypeError, match=r"traced|when the graph runs"):
        run_traced(lambda a: [use(a)], np.zeros(3))


@given(SEEDS, st.sampled_from(["edge", "reflect"]), st.booleans())
def test_samples_are_the_pictures(seed, border, colour):
    rng = np.random.default_rng(seed)
    image = rng.integers(256, size=(*rng.integers(1, 70, 2), 3), dtype=np.uint8)
    corners, steps = rng.integers(-99, 299, (4, 2)) / 4, rng.integers(-40, 40, (4, 2)) / 8

    def sampled(image, places):
        picture = TracedPicture.of(image).in_colour(colour)
        fixed = picture.sample(corners[0], steps[0], (9, 6), border)
        return picture.samples(places, (9, 6), border), fixed

    places = np.hstack([corners, steps])
    wanted = Picture(image, colour).samples(places, (9, 6), border)
    moving, fixed = run_traced(sampled, image, places)
    np.testing.assert_array_equal(moving, wanted)
    np.testing.assert_array_equal(fixed[0], wanted[0])


@given(SEEDS)
def test_turned_overlaps_are_the_kernels(seed):
    rng = np.random.default_rng(seed)
    angles = rng.choice([0, 90, 45, *rng.uniform(-180, 180, 3)], 12)
    boxes = turned_boxes(rng.integers(0, 40, (12, 2)), rng.integers(5, 40, (12, 2)), angles)
    union, _ = run_traced(turned_overlaps, boxes)
    np.testing.assert_allclose(union, TURNED.overlap(boxes, boxes), atol=1e-4)
