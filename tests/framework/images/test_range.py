import pickle

import numpy as np
import pytest
import tifffile
from PIL import Image, ImageFile
from scipy.ndimage import median_filter

import slidebox
from slidebox import Picture, SlideboxError
from slidebox.images import PixelRange, read_image, with_range
from slidebox.images.range import measure_range
from toys import photo

GREY = photo(200, 100)[..., 0]
RAMP = np.repeat(np.linspace(0, 1, 52), 4)[None].repeat(20, axis=0)  # steps of 5 grey levels
LEVELS = np.rint(255 * RAMP)
SCALES = {
    "counts": lambda unit: np.rint(29500 + 400 * unit).astype(np.uint16),
    "big-endian": lambda unit: np.rint(29500 + 400 * unit).astype(">u2"),
    "kelvin": lambda unit: (293 + 15 * unit).astype(np.float32),
    "celsius": lambda unit: 20 + 15 * unit,
    "signed": lambda unit: np.rint(2000 * unit - 1000).astype(np.int16),
    "signed bytes": lambda unit: np.rint(255 * unit - 128).astype(np.int8),
    "signed floats": lambda unit: 2 * unit - 1,
    "tiny floats": lambda unit: 1e-9 * unit,
    "far from zero": lambda unit: 1e9 + unit,
    "14 bits": lambda unit: np.rint(16383 * unit).astype(np.uint16),
    "32 bits": lambda unit: np.rint(4e9 * unit).astype(np.uint32),
}
counts = SCALES["counts"]


def close(actual, expected):
    np.testing.assert_allclose(np.asarray(actual, float), expected, atol=1)


@pytest.mark.parametrize("scale", SCALES)
def test_any_scale_is_stretched_from_black_to_white(scale):
    close(read_image(SCALES[scale](RAMP)), LEVELS)


def test_the_limits_are_those_of_the_median_filtered_image():
    values = np.random.default_rng(0).normal(300, 5, (700, 500))
    smooth = median_filter(values, 3)[1:-1, 1:-1]
    assert measure_range([values]) == PixelRange(smooth.min(), smooth.max(), "float64")


@pytest.mark.parametrize("scale", ["counts", "kelvin", "signed"])
def test_the_same_faces_on_any_scale(scale, data):
    grey = np.asarray(Image.open(data / "dlib-faces" / "2008_002470.jpg").convert("L"))
    detector, deep = slidebox.load("face"), SCALES[scale](grey / 255)
    deep[[5, 90, 200], [7, 300, 40]] = 32000
    # A seventh box scores under 0, and comes and goes with a change of one grey level.
    plain, found = (np.sort(detector.detect(image, 5).boxes, axis=0) for image in (grey, deep))
    assert len(plain) == 6
    np.testing.assert_allclose(found, plain, atol=4)


@pytest.mark.parametrize(
    ("clean", "fault"),
    [
        (GREY.astype(np.uint16) << 4, 4096),
        (GREY.astype(np.uint16) << 4, 65535),
        (GREY / 255, 2.5),
        (GREY / 255, -40),
        (counts(RAMP), 0),
        (counts(RAMP), 30000),
    ],
)
@pytest.mark.parametrize("where", [np.s_[9, 50], np.s_[0, 0], np.s_[4:6, 60:62], np.s_[:, 70]])
def test_faulty_pixels_change_no_other(clean, fault, where):
    spoilt, sound = clean.copy(), np.ones(clean.shape, bool)
    spoilt[where], sound[where] = fault, False
    np.testing.assert_array_equal(read_image(spoilt)[sound], read_image(clean)[sound])


@pytest.mark.parametrize(
    ("scale", "fill"),
    [("counts", fill) for fill in (0, 32767, 65535)]
    + [("kelvin", fill) for fill in (-9999, -3.4e38, 9999, 65535, 9.96921e36)],
)
def test_an_area_without_data_takes_no_contrast(scale, fill):
    values = SCALES[scale](RAMP)
    values[:6] = fill
    close(read_image(values)[6:], LEVELS[6:])


@pytest.mark.parametrize("ground", [0, 29500])
@pytest.mark.parametrize("noise", [0, 3])
def test_small_warm_objects_keep_their_shades(ground, noise):
    frame = np.full((512, 640), ground, np.uint16)
    frame[100:105, 100:105] += 400
    frame[300:305, 300:305] += 200
    frame += np.random.default_rng(0).integers(0, noise + 1, frame.shape, np.uint16)
    frame[7, 7] = 60000
    pixels = read_image(frame)
    np.testing.assert_allclose(pixels[[50, 302, 102], [50, 302, 102]], [0, 128, 255], atol=3)


def test_thin_lines_on_a_flat_ground_are_the_picture():
    frame = np.full((40, 40), 29500, np.uint16)
    frame[20], frame[3, 3] = 29900, 65000
    assert read_image(frame)[[10, 20], 10].tolist() == [0, 255]


def test_a_dim_photo_stays_itself_in_any_type():
    dim = GREY // 3 + 20
    for values in (dim / 255, dim.astype(np.float32), dim.astype(int), dim.astype(np.uint16) * 257):
        np.testing.assert_array_equal(read_image(values), dim)


def test_one_range_keeps_temperature_across_a_set(tmp_path):
    cold, warm = counts(RAMP / 2), counts(0.5 + RAMP / 2)
    cold[3, 3] = 65535
    tifffile.imwrite(tmp_path / "cold.tif", cold)
    (tmp_path / "broken.png").touch()
    images = [tmp_path / "cold.tif", Image.fromarray(warm), GREY, tmp_path / "broken.png"]
    measured = measure_range(images, 2)
    assert measured == PixelRange(29500, 29900, "uint16")
    close(read_image(with_range(warm, measured)), 255 * (0.5 + RAMP / 2))


def test_a_blank_frame_does_not_widen_the_range():
    frames = [counts(RAMP)] * 5 + [np.zeros((20, 20), np.uint16)]
    assert measure_range(frames) == PixelRange(29500, 29900, "uint16")


def test_a_set_that_fills_a_standard_range_is_given_it():
    bright = GREY.astype(np.uint16) << 4
    assert measure_range([bright, bright // 8]) == PixelRange(0, 4095, "uint16")


def test_ordinary_files_need_no_range_and_are_not_decoded(tmp_path, monkeypatch):
    paths = [tmp_path / "a.jpg", tmp_path / "a.png"]
    for path in paths:
        Image.fromarray(photo()).save(path)
    loaded = []
    monkeypatch.setattr(ImageFile.ImageFile, "load", lambda image: loaded.append(image))
    assert measure_range([*paths, GREY]) is None
    assert not loaded


@pytest.mark.parametrize(
    ("measured", "other"),
    [
        (PixelRange(29500, 29900, "uint16"), LEVELS.astype(np.uint8)),
        (PixelRange(29500, 29900, "uint16"), RAMP),
        (PixelRange(29500, 29900, "uint16"), counts(RAMP) - 9000),
        (PixelRange(29500, 29900, "uint16"), LEVELS.astype(np.uint16) * 257),
        (PixelRange(0, 255, "float32"), RAMP),
        (PixelRange(0, 1, "float32"), LEVELS),
    ],
)
def test_a_measured_range_leaves_other_data_alone(measured, other):
    close(read_image(with_range(other, measured)), LEVELS)


def test_a_stated_range_holds_for_every_image_and_is_kept():
    image = with_range(np.array([[90, 100, 120, 200]], np.uint8), PixelRange(100, 151))
    image = pickle.loads(pickle.dumps(with_range(image, PixelRange(0, 1))))
    assert read_image(image).tolist() == [[0, 0, 100, 255]]
    assert Picture(image).sample((0, 0), (1, 1), (4, 1)).tolist() == [[[0, 0, 100, 255]]]
    assert with_range(GREY, None) is GREY


@pytest.mark.parametrize("limits", [(1, 1), (2, 1), (0, np.inf), (np.nan, 1)])
def test_an_empty_range_is_refused(limits):
    with pytest.raises(SlideboxError, match="the lower first"):
        PixelRange(*limits)
