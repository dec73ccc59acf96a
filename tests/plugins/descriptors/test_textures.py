import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from skimage.feature import haar_like_feature, local_binary_pattern
from skimage.transform import integral_image

import slidebox
from slidebox import Descriptor, Lattice, Window
from slidebox.images import as_grey
from toys import UNTRAINED_DESCRIPTORS, one_window, photo, planes_of

GREY = photo(66, 130)[..., 1]


def slow_patterns(image, tolerance=0):
    ring = [(1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0), (0, 1), (0, 2)]
    texts = [f"{code:08b}" for code in range(256)]
    uniform = [t for t in texts if sum(a != b for a, b in zip(t, t[1:] + t[0], strict=True)) <= 2]
    bins = np.empty((image.shape[0] - 2, image.shape[1] - 2), int)
    for y, x in np.ndindex(bins.shape):
        bar = int(image[y + 1, x + 1]) + tolerance
        text = "".join("01"[int(image[y + i, x + j] >= bar)] for i, j in reversed(ring))
        bins[y, x] = uniform.index(text) if text in uniform else 58
    return bins


def cell_histograms(bins, columns, rows):
    cells = [cell for band in np.vsplit(bins, rows) for cell in np.hsplit(band, columns)]
    return np.ravel([np.sqrt(np.bincount(c.ravel(), minlength=59) / c.size) for c in cells])


@pytest.mark.parametrize("tolerance", [0, 4])
def test_lbp_grid(tolerance):
    _, ours = one_window({"name": "lbp", "tolerance": tolerance}, planes_of(GREY))
    np.testing.assert_allclose(
        ours, cell_histograms(slow_patterns(GREY, tolerance), 4, 8), atol=1e-6
    )


@pytest.mark.parametrize("stride", [8, 32, 40])
def test_lbp_windows_that_overlap_abut_or_lie_apart(stride):
    lattice = Lattice(Window((32, 32)), stride, columns=3, rows=1)
    image = photo(*lattice.extent(1))[..., 1]
    ours = slidebox.structure("lbp", Descriptor).describe(planes_of(image), lattice).matrix()
    bins = slow_patterns(image)
    expected = [cell_histograms(bins[:, x * stride :][:, :32], 2, 2) for x in range(3)]
    np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_lbp_pyramid_has_1239_values():
    _, ours = one_window({"name": "lbp", "layout": "pyramid"}, planes_of(GREY))
    expected = np.concatenate([cell_histograms(slow_patterns(GREY), n, n) for n in (1, 2, 4)])
    assert len(ours) == 1239
    np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_lbp_groups_pixels_as_scikit_image_does():
    """On a ramp, its interpolated diagonal neighbours compare as the corner pixels do."""
    y, x = np.mgrid[:18, :18]
    pairs = set()
    for dx, dy in [(3, 1), (1, 3), (-1, 3), (-3, 1), (-3, -1), (3, -1), (2, 0), (4, 1), (1, 4)]:
        ramp = (100 + dx * x + dy * y).astype(np.uint8)
        _, ours = one_window({"name": "lbp", "cell": 16}, planes_of(ramp))
        pairs.add((ours.argmax(), local_binary_pattern(ramp, 8, 1, "nri_uniform")[9, 9]))
    assert (
        len(pairs) == len({ours for ours, _ in pairs}) == len({theirs for _, theirs in pairs}) == 7
    )


def test_normalised_haar_keeps_each_sign_apart():
    image = planes_of(np.random.default_rng(0).integers(256, size=(128, 64), dtype=np.uint8))
    signed, normalised = (
        one_window({"name": "haar", "response": each}, image)[1].reshape(6633 // 3, -1)
        for each in ("signed", "normalised")
    )
    brighter, darker = np.hsplit(normalised, 2)
    lengths = np.hypot(np.linalg.norm(signed, axis=1, keepdims=True), 0.04)
    np.testing.assert_allclose(brighter - darker, signed / lengths, atol=1e-5)
    assert not (brighter * darker).any()


def test_haar_has_6633_values_and_equals_scikit_image():
    image = GREY[:128, :64]
    _, ours = one_window({"name": "haar", "response": "absolute"}, planes_of(image))
    assert len(ours) == 6633
    expected = []
    for size in (32, 16, 8):
        half, end = size // 2, size - 1
        vertical = [[(0, 0), (end, half - 1)], [(0, half), (end, end)]]
        horizontal = [[(0, 0), (half - 1, end)], [(half, 0), (end, end)]]
        corners = [(0, 0), (0, half), (half, half), (half, 0)]
        diagonal = [[(r, c), (r + half - 1, c + half - 1)] for r, c in corners]
        shapes = np.array([vertical, horizontal, diagonal], object)
        kinds = np.array(["type-2-x", "type-2-y", "type-4"], object)
        for r in range(0, 129 - size, size // 4):
            for c in range(0, 65 - size, size // 4):
                integral = integral_image(image[r : r + size, c : c + size].astype(np.int64))
                sums = haar_like_feature(integral, 0, 0, size, size, kinds, shapes)
                expected += list(np.abs(sums) * 2 / (255 * size**2))
    np.testing.assert_allclose(ours, expected, atol=1e-6)


def test_concat_is_its_scaled_parts():
    planes = planes_of(photo(66, 130))
    _, ours = one_window({"name": "concat", "scales": [1, 0.5]}, planes)
    parts = (
        one_window({"name": "hog"}, planes)[1],
        one_window({"name": "lbp"}, as_grey(planes))[1] / 2,
    )
    np.testing.assert_allclose(ours, np.concatenate(parts), atol=1e-6)


DRAWN = [kind for kind in UNTRAINED_DESCRIPTORS if kind.draw is not slidebox.Descriptor.draw]


@pytest.mark.parametrize("kind", DRAWN, ids=lambda kind: kind.name)
def test_a_drawing_is_bright_where_the_image_has_edges(kind):
    window = Window((64, 128))
    descriptor = slidebox.structure(kind.name, Descriptor, window)
    shape = 1, 128 + 2 * descriptor.margin, 64 + 2 * descriptor.margin
    flat, striped = np.full(shape, 100, np.uint8), np.full(shape, 100, np.uint8)
    striped[:, descriptor.margin : descriptor.margin + 40, ::7] = 250
    lattice = slidebox.Lattice(window, descriptor.step, 1, 1)
    rows = [descriptor.describe(image, lattice).matrix()[0] for image in (striped, flat)]
    picture = descriptor.draw(rows[0] - rows[1], window)
    assert picture[: len(picture) // 2].sum() > 10 * picture[len(picture) // 2 :].sum() >= 0


def test_pixels_are_the_same_in_any_light():
    image = np.random.default_rng(0).integers(120, size=(128, 64), dtype=np.uint8)
    table = {"name": "pixels", "normalise": True}
    dim, bright = (one_window(table, planes_of(each))[1] for each in (image, 2 * image + 9))
    np.testing.assert_allclose(dim, bright, atol=0.03)
    np.testing.assert_allclose(bright, (image.ravel() - image.mean()) / image.std(), atol=0.01)


def test_pixels_by_default_are_local_contrast_and_its_steps():
    image = photo(64 + 18, 128 + 18)[..., 1]
    detail = image / 255 - uniform_filter(image / 255, 9)
    evened = (detail / np.sqrt(uniform_filter(detail**2, 9) + 0.01**2))[9:, 9:]
    planes = evened, np.abs(np.diff(evened, axis=1)), np.abs(np.diff(evened, axis=0))
    means = [plane[:128, :64].reshape(64, 2, 32, 2).mean(axis=(1, 3)) for plane in planes]
    _, ours = one_window("pixels", planes_of(image))
    np.testing.assert_allclose(ours, np.dstack(means).ravel(), atol=1e-3)
