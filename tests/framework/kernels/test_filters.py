import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from slidebox import kernel, lanes
from slidebox.kernels import filter_planes


@given(st.integers(4, 30), st.integers(4, 200), st.integers(1, 4), st.integers(1, 4))
def test_separable_filter_equals_scipy(rows, columns, width, height):
    rng = np.random.default_rng(0)
    planes, x, y = (rng.random(shape, np.float32) for shape in ((2, rows, columns), width, height))
    filtered = filter_planes(planes, x, y)[:, : rows - height + 1, : columns - width + 1]
    expected = [correlate2d(plane, np.outer(y, x), "valid") for plane in planes]
    np.testing.assert_allclose(filtered, expected, rtol=1e-5)


@kernel
def strided(values, start, stride, out):
    lanes.store(out, 0, lanes.load_every(values, start, stride))


@pytest.mark.parametrize("stride", range(1, 11))
def test_strided_loads(stride):
    values, out = np.arange(200, dtype=np.uint8), np.empty(lanes.COUNT, np.float32)
    strided(values, 3, stride, out)
    np.testing.assert_array_equal(out, values[3::stride][: lanes.COUNT])


@kernel
def in_fours(values, start, stride, out):
    for index, each in enumerate(lanes.load_four(values, start, stride)):
        lanes.store(out, index * lanes.COUNT, each)


@pytest.mark.parametrize("stride", range(1, 11))
@pytest.mark.parametrize("dtype", [np.uint8, np.float32])
def test_four_strided_loads(stride, dtype):
    values, out = np.arange(250, 50, -1).astype(dtype), np.empty((4, lanes.COUNT), np.float32)
    in_fours(values, 3, stride, out)
    np.testing.assert_array_equal(out, [values[at::stride][: lanes.COUNT] for at in range(3, 7)])


@kernel
def chosen(table, signs, out):
    a, b = lanes.load(signs, 0) < 0, lanes.load(signs, lanes.COUNT) < 0
    c, d = lanes.load(signs, 2 * lanes.COUNT) < 0, lanes.load(signs, 3 * lanes.COUNT) < 0
    lanes.store(out, 0, lanes.choose(table, 3, (a,)))
    lanes.store(out, lanes.COUNT, lanes.choose(table, 3, (a, b)))
    lanes.store(out, 2 * lanes.COUNT, lanes.choose(table, 3, (a, b, c)))
    lanes.store(out, 3 * lanes.COUNT, lanes.choose(table, 3, (a, b, c, d)))


@given(st.integers(0, 1000))
def test_each_lane_chooses_by_its_masks(seed):
    rng = np.random.default_rng(seed)
    table, signs = rng.random(19, np.float32), rng.standard_normal((4, lanes.COUNT), np.float32)
    chosen(table, signs, out := np.empty_like(signs))
    places = 0
    for own, values in zip(signs, out, strict=True):
        places = 2 * places + (own >= 0)
        np.testing.assert_array_equal(values, table[3 + places])
