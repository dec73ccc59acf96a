import os
import platform
import subprocess
import sys

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import map_coordinates

from slidebox import Picture
from slidebox.images import as_grey
from toys import photo, planes_of

RGB = photo(120, 90)


@pytest.mark.parametrize("pixels", [RGB, RGB[..., 0]])
@pytest.mark.parametrize("size", [(120, 90), (100, 75), (68, 51), (300, 225)])
def test_resampling_equals_opencv(pixels, size):
    step = 120 / size[0]
    ours = Picture(pixels).sample((0, 0), (step, step), size)
    assert np.abs(ours.astype(int) - planes_of(cv2.resize(pixels, size))).max() <= 2


def blended(values, start, step, count):
    """Along the last axis, in 256ths."""
    places = np.floor((start + (np.arange(count) + 0.5) * step - 0.5) * 256 + 0.5001).astype(int)
    before, share = np.divmod(places.clip(0, 256 * (values.shape[-1] - 1)), 256)
    return values[..., before] * (256 - share) + values[..., before + (share > 0)] * share


@given(st.floats(-20, 140), st.floats(-1.99, 1.99), st.integers(1, 70), st.booleans())
def test_resampling_equals_the_formula(start, step, width, plain):
    step *= 2 if plain else 1  # it has no halvings
    noise = np.random.default_rng(0).choice([0, 1, 77, 254, 255], (30, 120, 3))
    down = blended(noise.T, 2.3, step, 11).swapaxes(1, 2)
    total = blended(down if plain else (down + 128) // 256 * 256, start, step, width)
    picture = Picture(noise.astype(np.uint8), plain=plain)
    ours = picture.sample((start, 2.3), (step, step), (width, 11))
    np.testing.assert_array_equal(ours, (total + 2**15) >> 16)


@given(
    st.tuples(st.integers(1, 40), st.integers(1, 40)),
    st.tuples(st.floats(-10, 50), st.floats(-10, 50), st.floats(0.2, 1.9), st.floats(-180, 180)),
    st.integers(1, 40),
)
def test_turned_sampling_equals_the_formula(size, place, width):
    pixels = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    out = np.zeros((3, 9, 45), np.uint8)
    Picture(pixels).sample_turned(np.array([place]), np.array([[2, 1, 2 + width, 8]]), out)
    (x, y, step, angle), (rows, columns) = place, np.mgrid[:7, :width]
    offsets = columns - (width - 1) / 2 + 1j * (rows - 3)
    points = complex(x - 0.5, y - 0.5) + step * np.exp(-1j * np.radians(angle)) * offsets
    expected = np.zeros(out.shape)
    for plane, own in zip(planes_of(pixels), expected[:, 1:8, 2 : 2 + width], strict=True):
        map_coordinates(plane, [points.imag, points.real], own, order=1, mode="nearest")
    np.testing.assert_allclose(out, expected, atol=1.5)  # shares are whole 256ths


def test_a_tile_past_the_image_is_refused():
    with pytest.raises(ValueError, match="a tile within the image"):
        out = np.zeros((3, 9, 9), np.uint8)
        Picture(RGB).sample_turned(np.array([[5, 5, 1, 0]]), np.array([[0, 0, 10, 9]]), out)


@pytest.mark.parametrize("pixels", [RGB, RGB[..., [0, 0, 0]]])
def test_a_view_of_planes_is_the_same_picture(pixels):
    view = np.ascontiguousarray(planes_of(pixels)).transpose(1, 2, 0)
    ours, expected = (
        Picture(each).sample((0, 0), (2, 2), (60, 45)) for each in (view, pixels.copy())
    )
    np.testing.assert_array_equal(ours, expected, strict=True)


@pytest.mark.skipif(platform.machine() != "x86_64", reason="this is an x86 feature")
def test_so_they_do_on_a_processor_that_cannot_shuffle_bytes(tmp_path):
    settings = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": "+sse2"}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "equals_the_formula"]
    subprocess.run(command, env=os.environ | settings | {"NUMBA_CACHE_DIR": tmp_path}, check=True)


def test_samples_side_by_side():
    picture, places = Picture(RGB), np.array([[3, 4, 1.2, 1.2], [50, 0, -2.5, 2.5]])
    expected = np.zeros((3, 20, 50), np.uint8)
    expected[:, :, :21] = picture.samples(places[0], (21, 20))[0]
    expected[:, :9, 33:] = picture.samples(places[1], (17, 9))[0]
    frames = np.array([[0, 21, 20], [33, 17, 9]])
    np.testing.assert_array_equal(picture.side_by_side(places, frames, (50, 20)), expected)
    with pytest.raises(ValueError, match="a frame within the image"):
        picture.side_by_side(places, frames, (49, 20))


@pytest.mark.parametrize("size", [(9, 8), (32, 33), (21, 71), (64, 128)])
def test_each_halving_is_the_rounded_mean_of_four(size):
    pixels = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
    picture, planes, step = Picture(pixels), pixels.T.swapaxes(1, 2).astype(int), 1
    while min(planes.shape[1:]) >= 8:
        even = np.pad(planes, [(0, 0), *((0, side % 2) for side in planes.shape[1:])], "edge")
        planes = (sum(even[:, y::2, x::2] for y, x in np.ndindex(2, 2)) + 2) // 4
        step *= 2
        ours = picture.sample((0, 0), (step, step), planes.shape[:0:-1])
        np.testing.assert_array_equal(ours, planes)


def test_shrinking_averages_rather_than_skips():
    stripes = np.tile(np.array([0, 0, 0, 200], np.uint8), (64, 16))
    assert (Picture(stripes).sample((0, 0), (4, 4), (16, 16)) == 50).all()


@pytest.mark.parametrize("border", ["edge", "reflect"])
def test_borders_equal_numpy_padding(border):
    padded = np.pad(RGB, [(7, 7), (7, 7), (0, 0)], border)
    np.testing.assert_array_equal(
        Picture(RGB).sample((-7, -7), (1, 1), (134, 104), border), planes_of(padded)
    )


def test_a_negative_step_mirrors():
    mirrored = Picture(RGB).sample((120, 0), (-1, 1), (120, 90))
    np.testing.assert_array_equal(mirrored, planes_of(RGB[:, ::-1]))


def test_grey_equals_pillow():
    expected = planes_of(np.asarray(Image.fromarray(RGB).convert("L")))
    np.testing.assert_array_equal(
        Picture(RGB, colour=False).sample((0, 0), (1, 1), (120, 90)), expected
    )
    np.testing.assert_array_equal(as_grey(planes_of(RGB)), expected)
