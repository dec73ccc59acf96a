import numpy as np
import pytest
from scipy.ndimage import correlate, correlate1d
from skimage.color import xyz2luv
from skimage.color.colorconv import xyz_from_rgb

from toys import one_window

CELL, ROWS, COLUMNS = 4, 5, 19


def picture(margin, channels=3):
    shape = channels, ROWS * CELL + 2 * margin, COLUMNS * CELL + 2 * margin
    fade = np.linspace(0.01, 1, shape[2])  # into the dark, where L* is linear
    return (np.random.default_rng(0).integers(0, 256, shape) * fade).astype(np.uint8)


def blur(planes):
    for axis in (1, 2):
        planes = correlate1d(planes, [0.25, 0.5, 0.25], axis)
    return planes


def slow_cells(planes, reach, smoothing):
    def means(values):
        inner = values[:, reach:-reach, reach:-reach]
        return inner.reshape(len(values), ROWS + 4, CELL, COLUMNS + 4, CELL).mean(axis=(2, 4))

    tones = np.sqrt(planes.astype(float))
    tones = blur(tones) if smoothing else tones
    dx, dy = (correlate1d(tones, [-1, 0, 1], axis) for axis in (2, 1))
    strongest = np.hypot(dx, dy).argmax(axis=0)[None]
    dx, dy = (np.take_along_axis(d, strongest, 0) for d in (dx, dy))
    away = np.abs((np.arctan2(dy, dx) / np.pi * 6 - np.arange(6)[:, None, None] + 3) % 6 - 3)
    magnitude = means(np.hypot(dx, dy))
    gradients = np.concatenate([magnitude, means(np.hypot(dx, dy) * (1 - away).clip(min=0))])
    luv = xyz2luv(means(planes / 255).transpose(1, 2, 0) @ xyz_from_rgb.T).transpose(2, 0, 1)
    return np.concatenate([luv / 100, gradients / (blur(magnitude) + 0.1)])


@pytest.mark.parametrize("smoothing", [False, True])
def test_against_the_formula(smoothing):
    reach = 1 + smoothing
    planes = picture(2 * CELL + reach)
    _, ours = one_window({"name": "channels", "cell": CELL, "smoothing": smoothing}, planes)
    expected = blur(slow_cells(planes, reach, smoothing))[:, 2:-2, 2:-2].transpose(1, 2, 0)
    np.testing.assert_allclose(ours.reshape(expected.shape), expected, atol=2e-3)


def test_the_filters_are_windowed_cosines():
    planes = picture(2 * CELL + 2)
    _, ours = one_window({"name": "channels", "cell": CELL, "filters": 4}, planes)
    flat, slope = np.array([0.25, 0.5, 0.25]), np.array([1, 0, -1]) * np.sqrt(3) / 8
    masks = [np.outer(y, x)[None] for y in (flat, slope) for x in (flat, slope)]
    expected = np.concatenate([correlate(slow_cells(planes, 2, True), mask) for mask in masks])
    np.testing.assert_allclose(ours, expected[:, 2:-2, 2:-2].transpose(1, 2, 0).ravel(), atol=2e-3)


def test_grey_is_colour_with_equal_channels():
    grey, table = picture(2 * CELL + 2, channels=1), {"name": "channels", "cell": CELL}
    ours = one_window(table, grey)[1].reshape(-1, 10)
    np.testing.assert_array_equal(ours.ravel(), one_window(table, grey.repeat(3, axis=0))[1])
    without = one_window(table | {"colour": False}, grey)[1].reshape(-1, 8)
    np.testing.assert_array_equal(without, np.delete(ours, [1, 2], axis=1))
