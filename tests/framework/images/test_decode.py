import io

import cv2
import numpy as np
import pytest
from PIL import Image

from slidebox import SlideboxError
from slidebox.images import list_images, read_image
from toys import photo

RGB = photo(40, 30)
OPAQUE = np.full((30, 40, 1), 255, np.uint8)


def read_only(pixels):
    pixels = pixels.copy()
    pixels.flags.writeable = False
    return pixels


SAME_PICTURE = {
    "rgba": np.dstack([RGB, OPAQUE]),
    "spare channel": np.dstack([RGB, 0 * OPAQUE]),
    "16 bits": RGB.astype(np.uint16) * 257,
    "16 bits, big-endian": (RGB.astype(np.uint16) * 257).astype(">u2"),
    "12 bits in 16": RGB.astype(np.uint16) << 4,
    "8 bits in 64": RGB.astype(np.int64),
    "floats to 1": RGB / 255,
    "floats to 255": RGB.astype(np.float32),
    "column order": np.asfortranarray(RGB),
    "negative strides": RGB[::-1, ::-1].copy()[::-1, ::-1],
    "read-only": read_only(RGB),
    "cmyk": Image.fromarray(RGB).convert("CMYK"),
}


@pytest.mark.parametrize("name", SAME_PICTURE)
def test_every_form_gives_the_plain_picture(name):
    np.testing.assert_array_equal(read_image(SAME_PICTURE[name]), RGB)


@pytest.mark.parametrize("mode", ["1", "P", "L", "LA"])
def test_files_of_every_mode(mode, tmp_path):
    image = Image.fromarray(RGB).convert(mode)
    image.save(tmp_path / "wrong.jpg", "PNG")
    pixels = np.broadcast_to(np.atleast_3d(read_image(tmp_path / "wrong.jpg")), RGB.shape)
    np.testing.assert_array_equal(pixels, image.convert("RGB"))


def test_transparent_pixels_are_white_whatever_colour_they_hide():
    pixels = np.dstack([RGB, OPAQUE])
    pixels[:5, :, 3] = 0
    assert (read_image(pixels)[:5] == 255).all()
    np.testing.assert_array_equal(read_image(pixels)[5:], RGB[5:])


def test_twelve_bits_in_a_sixteen_bit_file(tmp_path):
    deep = RGB.astype(np.uint16) << 4
    cv2.imwrite(grey := tmp_path / "grey.png", deep[..., 0])
    cv2.imwrite(colour := tmp_path / "colour.png", deep)
    np.testing.assert_array_equal(read_image(grey), RGB[..., 0])
    np.testing.assert_array_equal(read_image(colour), RGB[..., ::-1])


def test_exif_rotation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(RGB)).save(tmp_path / "turned.png", exif=exif)
    np.testing.assert_array_equal(read_image(tmp_path / "turned.png"), RGB)


@pytest.mark.parametrize(
    ("pixels", "cause"),
    [
        (np.full((8, 8), np.nan), "NaN"),
        (np.full((8, 8), "a"), "not numbers"),
        (np.zeros((3, 40, 40), np.uint8), "shape"),
        (np.zeros((0, 4), np.uint8), "shape"),
        (None, "path, a Pillow image or an array"),
    ],
)
def test_unusable_arrays_are_refused_by_name(pixels, cause):
    with pytest.raises(SlideboxError, match=cause):
        read_image(pixels)


def test_broken_files_are_named(tmp_path):
    Image.fromarray(photo()).save(whole := io.BytesIO(), "JPEG")
    for name, content in {
        "cut.jpg": whole.getvalue()[:2000],
        "empty.png": b"",
        "text.jpg": b"hi",
    }.items():
        (tmp_path / name).write_bytes(content)
        with pytest.raises(SlideboxError, match=name):
            read_image(tmp_path / name)
    with pytest.raises(SlideboxError, match=r"absent\.jpg"):
        read_image(tmp_path / "absent.jpg")


def test_the_pixel_limit_names_its_setting(monkeypatch, tmp_path):
    Image.fromarray(RGB).save(tmp_path / "a.png")
    monkeypatch.setenv("SLIDEBOX_MAX_PIXELS", "1000")
    for image in (RGB, tmp_path / "a.png"):
        with pytest.raises(SlideboxError, match=r"1,200 pixels.*1,000.*SLIDEBOX_MAX_PIXELS"):
            read_image(image)


def test_folders_list_images_by_number_and_nothing_else(tmp_path):
    for name in ("f10.JPG", "f2.png", "._f2.png", ".DS_Store", "notes.txt"):
        (tmp_path / name).touch()
    assert [path.name for path in list_images(tmp_path)] == ["f2.png", "f10.JPG"]


def test_pngsuite_reads_as_opencv_does(data):
    for path in list_images(data / "image-formats" / "pngsuite"):
        ours = np.atleast_3d(read_image(path)).astype(int)
        if not Image.open(path).has_transparency_data:
            assert np.abs(ours - cv2.imread(path, cv2.IMREAD_COLOR_RGB)).max() <= 1, path


def test_real_photos_in_four_orientations(data):
    first, *others = map(read_image, list_images(data / "image-formats" / "exif"))
    assert len(others) == 3
    assert all(np.median(np.abs(first.astype(int) - other)) < 4 for other in others)
