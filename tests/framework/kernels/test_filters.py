import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from slidebox import kernel, lanes
from slidebox.kernels import filter_planes


@given(st.integers(4, 30), st.integers(4, 30), st.integers(1, 4), st.integers(1, 4))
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
