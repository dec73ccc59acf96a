import sys

import cv2
import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

from slidebox import Mark, SlideboxError, labelled_image
from slidebox.images import Bands, image_size, read_image
from slidebox.images.opening import count_pages, read_pages
from toys import photo

RGB = photo(40, 30)
GREY = RGB[..., 0]
DEEP = RGB.astype(np.uint16) << 4
INFRARED = GREY[::-1]
FOUR, FIVE = np.dstack([RGB, INFRARED]), np.dstack([RGB, INFRARED, GREY[:, ::-1]])
CUT_OUT = np.where(np.arange(40) < 10, 0, 255).astype(np.uint8) * np.ones((30, 1), np.uint8)
OVER_WHITE = np.where(CUT_OUT[..., None], RGB, 255)
GREYS = {"photometric": "minisblack"}

TIFFS = {
    "12-bit colour": (DEEP, {}, RGB),
    "lzw": (DEEP, {"compression": "lzw", "predictor": True}, RGB),
    "tiled, big-endian BigTIFF": (DEEP, {"tile": (16, 16), "byteorder": ">", "bigtiff": True}, RGB),
    "planes": (RGB.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate"}, RGB),
    "float64": (GREY / 255, {}, GREY),
    "float16": (GREY.astype(np.float16), {}, GREY),
    "white is zero": (255 - GREY, {"photometric": "miniswhite"}, GREY),
    "deep white is zero": (~(GREY.astype(np.uint16) * 257), {"photometric": "miniswhite"}, GREY),
    "one bit": (GREY < 99, {"photometric": "miniswhite"}, 255 * (GREY >= 99)),
    "palette": (
        GREY,
        {"colormap": np.arange(256, dtype=np.uint16)[None, ::-1].repeat(3, 0) * 257},
        np.dstack([255 - GREY] * 3),
    ),
    "cmyk": (np.dstack([255 - RGB, 0 * GREY]), {"photometric": "separated"}, RGB),
    "infrared": (FOUR, {"photometric": "rgb", "extrasamples": ["unspecified"]}, FOUR),
    "infrared marked as alpha": (FOUR, {}, FOUR),
    "deep infrared marked as alpha": (FOUR.astype(np.uint16) << 4, {}, FOUR),
    "alpha": (np.dstack([RGB, CUT_OUT]), {}, OVER_WHITE),
    "deep alpha": (np.dstack([DEEP, CUT_OUT.astype(np.uint16) * 257]), {}, OVER_WHITE),
    "premultiplied": (
        np.dstack([RGB // 2, np.where(CUT_OUT, 128, 255).astype(np.uint8)]),
        {"extrasamples": ["assocalpha"]},
        RGB // 2 + 127 * (CUT_OUT[..., None] > 0),
    ),
    "five bands": (FIVE, {**GREYS, "planarconfig": "contig"}, FIVE),
    "five planes": (FIVE.transpose(2, 0, 1), {**GREYS, "planarconfig": "separate"}, FIVE),
    "five bands, a page for each row": (FIVE, {}, FIVE),
    "imagej channels": (FIVE.transpose(2, 0, 1), {"imagej": True}, FIVE),
    "ome channels": (FIVE.transpose(2, 0, 1), {"ome": True, "metadata": {"axes": "CYX"}}, FIVE),
    "two bands": (
        FIVE[..., 3:],
        {**GREYS, "planarconfig": "contig"},
        np.dstack([FIVE[..., 3:], FIVE[..., 3:].sum(axis=2) // 2]),
    ),
}


@pytest.mark.parametrize("kind", TIFFS)
def test_tiffs_of_every_kind(kind, tmp_path):
    values, options, expected = TIFFS[kind]
    tifffile.imwrite(path := tmp_path / "a.tif", values, **options)
    np.testing.assert_array_equal(pixels := read_image(path), expected)
    np.testing.assert_array_equal(read_image(pixels), expected)
    assert image_size(path) == (40, 30) and count_pages(path) == 1


def test_avif(tmp_path):
    Image.fromarray(RGB).save(path := tmp_path / "a.avif", quality=100, subsampling="4:4:4")
    assert np.abs(read_image(path).astype(int) - RGB).mean() < 2


def test_a_jpeg_inside_a_tiff(tmp_path):
    tifffile.imwrite(path := tmp_path / "a.tif", RGB, compression="jpeg")
    assert np.abs(read_image(path).astype(int) - tifffile.imread(path)).mean() < 2


@pytest.mark.parametrize("name", ["a.png", "a.ppm", "a.tif", "a.jp2"])
def test_deep_colour_keeps_its_low_bits(name, tmp_path):
    if name == "a.jp2":
        (tmp_path / name).write_bytes(imagecodecs.jpeg2k_encode(DEEP, reversible=True))
    else:
        cv2.imwrite(tmp_path / name, DEEP[..., ::-1])
    np.testing.assert_array_equal(read_image(tmp_path / name), RGB)
    with Image.open(tmp_path / name) as opened:
        np.testing.assert_array_equal(read_image(opened), RGB)


def test_four_channels_of_an_array():
    assert read_image(FOUR).shape == RGB.shape  # RGBA
    for values in (FOUR.view(Bands), FOUR.astype(np.uint16) << 4, FOUR / 255):
        np.testing.assert_array_equal(read_image(values), FOUR)
    np.testing.assert_array_equal(read_image(np.dstack([RGB, CUT_OUT]) / 255), OVER_WHITE)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize(("name", "mode"), [("a.tif", "RGB"), ("a.tif", "P"), ("a.png", "RGB")])
def test_every_orientation(orientation, name, mode, tmp_path):
    image = Image.fromarray(RGB).convert(mode)
    image.getexif()[0x0112] = orientation
    expected = ImageOps.exif_transpose(image).convert("RGB")
    image.save(path := tmp_path / name, exif=image.getexif())
    np.testing.assert_array_equal(read_image(path), expected)
    assert image_size(path) == expected.size


def test_a_box_on_a_turned_tiff_is_on_its_object(tmp_path):
    shown = np.zeros((200, 100), np.uint8)
    shown[20:60, 10:50] = 255
    tifffile.imwrite(path := tmp_path / "a.tif", np.rot90(shown), extratags=[(274, "H", 1, 6)])
    for box, stated in [((10, 20, 50, 60), (100, 200)), ((20, 50, 60, 90), (200, 100))]:
        sample = labelled_image(path, [Mark(box, "thing")], "labels", [], stated)
        assert sample.boxes.tolist() == [[10, 20, 50, 60]]
    np.testing.assert_array_equal(read_image(path), shown)
    with Image.open(path) as opened:
        np.testing.assert_array_equal(read_image(opened), shown)


@pytest.mark.parametrize("orientation", [1, 6])
def test_heic(orientation, tmp_path, monkeypatch):
    exif = Image.Exif()
    exif[0x0112] = orientation
    picture = photo(96, 64)
    pillow_heif.from_pillow(Image.fromarray(picture)).save(
        path := tmp_path / "a.HEIC", quality=-1, chroma=444, exif=exif.tobytes()
    )
    expected = np.rot90(picture, -1) if orientation == 6 else picture
    assert np.abs(read_image(path).astype(int) - expected).mean() < 2
    assert image_size(path) == expected.shape[1::-1]
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(SlideboxError, match=r"a\.HEIC.*extra `heic`"):
        read_image(path)


def test_thumbnails_and_pyramid_levels_are_not_pages(tmp_path):
    with tifffile.TiffWriter(marked := tmp_path / "marked.tif") as writer:
        writer.write(RGB[::4, ::4], subfiletype=1)
        writer.write(RGB, subifds=1)
        writer.write(RGB[::2, ::2], subfiletype=1)
        writer.write(GREY[::2, ::2])
    with tifffile.TiffWriter(slide := tmp_path / "slide.tif") as writer:
        for step in (1, 2):
            writer.write(RGB[::step, ::step], tile=(16, 16))
    assert [read_image(page).shape for page in read_pages(marked)] == [(30, 40, 3), (15, 20)]
    assert image_size(marked) == (40, 30) and count_pages(slide) == 1


def test_a_hyperstack_has_frames_of_bands(tmp_path):
    stack = np.stack([FOUR, FOUR[::-1]])
    options = {"imagej": True, "metadata": {"axes": "TCYX"}}
    tifffile.imwrite(path := tmp_path / "a.tif", stack.transpose(0, 3, 1, 2), **options)
    np.testing.assert_array_equal([read_image(page) for page in read_pages(path)], stack)


@pytest.mark.parametrize("compression", [None, "lzw", "zlib"])
@pytest.mark.parametrize("kept", [6, 100, 2000])
def test_a_tiff_that_is_cut_short_is_named(compression, kept, tmp_path):
    tifffile.imwrite(path := tmp_path / "cut.tif", DEEP, compression=compression)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(SlideboxError, match=r"cut\.tif"):
        read_image(path)


def test_the_pixel_limit_counts_bands(tmp_path, monkeypatch):
    tifffile.imwrite(path := tmp_path / "a.tif", FIVE, **GREYS, planarconfig="contig")
    monkeypatch.setenv("SLIDEBOX_MAX_PIXELS", "1200")
    with pytest.raises(SlideboxError, match="SLIDEBOX_MAX_PIXELS"):
        read_image(path)
