"""Images of more than three bands."""

import numpy as np
import pytest
import tifffile
from attrs import evolve

import slidebox
from slidebox import Picture, Sample, SlideboxError, features, iou
from slidebox.images import Bands, as_grey
from toys import photo, scene, toy_spec

RGB = photo(64, 64)
GREY = RGB[..., 0]


def only_in(band, bands, pixels):
    values = np.full((*pixels.shape, bands), 90, np.uint8)
    values[..., band] = pixels
    return values.view(Bands)


@pytest.mark.parametrize("name", ["hog", "chog", "fhog"])
@pytest.mark.parametrize(("band", "bands"), [(0, 4), (3, 4), (4, 5), (7, 20)])
def test_gradients_come_from_any_band(name, band, bands):
    expected = features(GREY, name)
    np.testing.assert_allclose(features(only_in(band, bands, GREY), name), expected, atol=1e-6)


def test_lab_keeps_the_further_bands():
    assert features(only_in(4, 5, GREY), {"name": "hog", "colour": "lab"}).max() > 0.1


def test_channels_has_one_for_each_band():
    flat = np.full((64, 64, 2), (51, 204), np.uint8)
    five = features(np.dstack([RGB, flat]), {"name": "channels", "bands": 5}).reshape(-1, 12)
    three = features(RGB, "channels").reshape(-1, 10)
    np.testing.assert_allclose(np.delete(five, [3, 4], axis=1), three, atol=1e-6)
    np.testing.assert_allclose(five[:, 3:5], [[0.2, 0.8]] * len(five), atol=1e-6)


def test_the_length_of_channels_does_not_depend_on_the_image():
    gradients = features(only_in(4, 5, GREY), "channels").reshape(-1, 10)[:, 3:]
    np.testing.assert_allclose(
        gradients, features(GREY, "channels").reshape(-1, 10)[:, 3:], atol=1e-6
    )
    five = {"name": "channels", "bands": 5}
    np.testing.assert_allclose(features(GREY, five), features(np.dstack([GREY] * 5), five))
    with pytest.raises(SlideboxError, match="bands = 5, but the image has 3"):
        features(RGB, five)


@pytest.mark.parametrize("name", ["lbp", "haar"])
def test_grey_is_the_mean_of_the_bands(name):
    values = np.dstack([RGB, RGB[::-1, :, :2]])
    mean = np.rint(values.mean(axis=2)).astype(np.uint8)
    np.testing.assert_array_equal(as_grey(values.transpose(2, 0, 1))[0], mean)
    np.testing.assert_array_equal(features(values, name), features(mean, name))


def test_a_function_is_given_three_bands():
    @slidebox.vector_descriptor(colour=True)
    def means(patch):
        return patch.mean(axis=(0, 1))

    found = features(np.dstack([RGB, RGB]), means())
    np.testing.assert_allclose(found, RGB.mean(axis=(0, 1)) / 255, atol=1e-4)


def test_each_band_is_sampled_as_if_alone():
    values, place = np.dstack([RGB, RGB[::-1, :, :2]]), ((-3.5, 2), (2.6, 2.6), (20, 24))
    alone = [Picture(values[..., band]).sample(*place)[0] for band in range(5)]
    np.testing.assert_array_equal(Picture(values).sample(*place), alone)


def test_training_finds_what_only_the_fourth_band_shows(tmp_path):
    def sample(seed):
        plain = scene(seed)
        tifffile.imwrite(path := tmp_path / f"{seed}.tif", only_in(3, 4, plain.image))
        return evolve(plain, image=path)

    crop = only_in(3, 4, scene(50, [(4, 4, 28, 28)], (32, 32)).image)
    samples = [
        *map(sample, range(16)),
        Sample("crop", crop, [(0, 0, 32, 32)], ["target"], crop=True),
    ]
    spec = toy_spec(training__augment={"rotation": 5, "lighting": 0.2, "blur": 0.5, "grey": 0.5})
    detector, unseen = slidebox.fit(spec, samples, "target", 1).detector, sample(100)
    (searched,) = slidebox.detect(detector, unseen.image, draw=tmp_path / "out")
    assert iou(searched.found.boxes[:1], unseen.boxes) > 0.6
    assert slidebox.images.read_image(tmp_path / "out" / "100.png").shape == (96, 112, 3)
