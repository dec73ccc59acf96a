import pickle

import numpy as np
import pytest
from skimage.filters import gabor

import slidebox
from slidebox import SlideboxError, grid_descriptor, parameter, vector_descriptor
from slidebox.commands.plugins import parameters_of
from slidebox.testing import BrokenLaw, check_law, conformance

IMAGE = np.random.default_rng(0).integers(0, 256, (8, 12, 3), np.uint8)


@vector_descriptor
def grey_levels(patch, bins: int = parameter(4, "Levels.", at_least=2), power=1.0):
    """How much of the window has each brightness."""
    patch **= power
    return np.histogram(patch, bins, (0, 1))[0]


@grid_descriptor(name="slopes", margin=1, colour=True)
def colour_slopes(image, cell=4):
    slopes = np.roll(image, -1, axis=1) - image
    return slopes.reshape(len(image) // cell, cell, -1, cell, 3).mean(axis=(1, 3))


def gabor_energy(image, sigma=1.0):
    return np.hypot(*gabor(image, 0.25, sigma_x=sigma, sigma_y=sigma))


@vector_descriptor(margin=lambda context: context)
def with_context(patch, gain=1.0, context=2):
    return gain * patch.ravel()


test_laws = conformance(grey_levels, colour_slopes, examples=3)


def test_a_margin_follows_the_parameters_that_it_names():
    following = grid_descriptor(gabor_energy, margin=lambda sigma: 3 * sigma)
    assert [following(sigma=sigma).margin for sigma in (1.0, 1.5)] == [3, 5]
    check_law(following, "training-row")
    with pytest.raises(BrokenLaw):  # right for the default only
        check_law(grid_descriptor(gabor_energy, margin=3), "training-row")
    assert slidebox.features(IMAGE, with_context(context=3)).shape == ((8 + 6) * (12 + 6),)


def test_a_margin_of_no_parameter_or_below_zero_is_refused():
    with pytest.raises(SlideboxError, match="takes 'width', which is no parameter of gabor_energy"):
        grid_descriptor(gabor_energy, margin=lambda width: width)
    with pytest.raises(SlideboxError, match="margin of with_context is -1"):
        slidebox.features(IMAGE, with_context(context=-1))


def test_a_grid_is_drawn_as_a_map_for_each_channel():
    values = np.zeros((2, 3, 3), np.float32)  # rows, columns, channels
    values[1, 2, 1], values[0, 1, 2] = 5, 7
    picture = colour_slopes().draw(values.ravel(), slidebox.Window((12, 8)))
    assert picture.shape == (5, 7)
    assert (picture[1, 4 + 2], picture[3 + 0, 1], picture.sum()) == (5, 7, 12)


def test_other_features_are_drawn_in_reading_order_in_the_shape_of_the_window():
    picture = with_context(context=0).draw(IMAGE[..., 0].ravel(), slidebox.Window((12, 8)))
    np.testing.assert_array_equal(picture, IMAGE[..., 0])


def test_a_vector_function_gets_the_window_from_0_to_1():
    grey = IMAGE[..., 0]
    wanted = np.bincount(grey.ravel() // 128)
    np.testing.assert_array_equal(slidebox.features(grey, grey_levels(bins=2)), wanted)


def test_a_grid_function_is_ordered_by_row_column_and_channel():
    slopes = np.diff(IMAGE / 255, axis=1, append=IMAGE[:, -1:] / 255)
    wanted = slopes.reshape(2, 4, 3, 4, 3).mean(axis=(1, 3)).ravel()
    np.testing.assert_allclose(slidebox.features(IMAGE, colour_slopes()), wanted, atol=1e-6)


def test_arguments_become_parameters():
    keys = [(key.name, key.accepts, key.default) for key in parameters_of(grey_levels)]
    assert keys == [("bins", "a whole number, at least 2", "4"), ("power", "a number", "1.0")]
    assert (grey_levels.name, colour_slopes.name) == ("grey-levels", "slopes")
    assert grey_levels.__doc__.startswith("How much")


def test_it_can_be_sent_to_a_worker():
    assert pickle.loads(pickle.dumps(grey_levels(bins=3))) == grey_levels(bins=3)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda: 0, "pixels first"),
        (lambda patch, bins: 0, "'bins' .* needs a default"),
        (lambda patch, margin=2: 0, "Rename the argument 'margin'"),
        (lambda patch, sizes=(1, 2): 0, "type annotation"),
    ],
)
def test_a_function_that_cannot_be_a_descriptor_is_refused(function, message):
    with pytest.raises(SlideboxError, match=message):
        vector_descriptor(function)


def test_results_of_the_wrong_shape_are_named():
    with pytest.raises(SlideboxError, match=r"must be \(2, 3\)"):
        slidebox.features(IMAGE, grid_descriptor(lambda image, cell=4: image)())
    with pytest.raises(SlideboxError, match="must not depend on the pixels"):
        slidebox.features(0 * IMAGE, vector_descriptor(lambda patch: np.unique(patch))())
