import cv2
import numpy as np
import pytest
from PIL import Image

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
