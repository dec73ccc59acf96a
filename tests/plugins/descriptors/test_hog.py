import cv2
import numpy as np
import pytest
from scipy.ndimage import correlate, gaussian_filter
from skimage.color import rgb2lab

from slidebox import Window
from slidebox_plugins.converters.opencv_hog import opencv_order
from toys import one_window, photo, planes_of

MASKS = {
    "centred": [[-1, 0, 1]],
    "uncentred": [[0, -2, 2]],
    "cubic": np.array([[1, -8, 0, 8, -1]]) / 6,
    "diagonal": [[0, 0, 0], [0, -1, 1], [0, -1, 1]],
    "sobel": np.array([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 4,
}


def noise(height, width):
    """Random colours seldom tie for the strongest channel or sit on the edge of a bin."""
    return np.random.default_rng(1).integers(0, 256, (3, height, width), np.uint8)


def slow_votes(planes, margin, bins, signed, centre, interpolate, gradient="centred", power=1):
    """(bins, height, width) inside the margin."""
    mask = np.array(MASKS[gradient], float)
    dx, dy = (correlate(planes.astype(float), m[None]) for m in (mask, mask.T))
    strongest = np.hypot(dx, dy).argmax(axis=0)[None]
    dx, dy = (
        np.take_along_axis(d, strongest, 0)[0, margin:-margin, margin:-margin] for d in (dx, dy)
    )
    position = np.arctan2(dy, dx) / (2 * np.pi if signed else np.pi) * bins - centre
    position += 0 if interpolate else 1e-4  # an angle on an edge goes to the upper bin
    away = np.abs((position - np.arange(bins)[:, None, None] + bins / 2) % bins - bins / 2)
    return np.hypot(dx, dy) ** power * ((1 - away).clip(min=0) if interpolate else away < 0.5)


def slow_norm(block, hog):
    soft = 0.1 * block.size
    if hog.norm.startswith("l1"):
        return (block / (block.sum() + soft)) ** (0.5 if hog.norm == "l1-sqrt" else 1)
    if hog.norm.startswith("l2"):
        block = block / (np.linalg.norm(block) + soft)
    if hog.norm == "l2-hys":
        block = block.clip(max=hog.clip)
        block /= np.linalg.norm(block) + 1e-3
    return block


def slow_blocks(hog, planes, weights):
    """`weights` is (cells, side, side)."""
    tones = planes.astype(float)
    if hog.colour == "lab":
        tones = rgb2lab(tones / 255, channel_axis=0) * [[[2.55]], [[1]], [[1]]] + [
            [[0]],
            [[128]],
            [[128]],
        ]
    tones = {"none": tones, "sqrt": np.sqrt(tones), "log": np.log1p(tones) * 2.88}[hog.gamma]
    tones = gaussian_filter(tones, (0, hog.smoothing, hog.smoothing), truncate=3)
    power = {"sqrt": 0.5, "magnitude": 1, "square": 2}[hog.vote]
    votes = slow_votes(
        tones, hog.margin, hog.bins, hog.signed, 0.5, hog.interpolate, hog.gradient, power
    )
    side = weights.shape[1]
    return np.ravel(
        [
            slow_norm(np.einsum("cyx,byx->cb", weights, votes[:, y : y + side, x : x + side]), hog)
            for y in range(0, votes.shape[1] - side + 1, hog.block_stride)
            for x in range(0, votes.shape[2] - side + 1, hog.block_stride)
        ]
    )


def assert_close(ours, expected, tolerance=2e-3):
    """A pixel on the edge of a bin, or between two equal channels, may fall either way."""
    assert np.quantile(np.abs(ours - expected), 0.98) < tolerance * expected.max()


@pytest.mark.parametrize("grey", [False, True])
def test_the_default_equals_opencv(grey):
    pixels = photo(64, 128)[..., 1].copy() if grey else photo(64, 128)
    planes = np.pad(planes_of(pixels), [(0, 0), (1, 1), (1, 1)], "reflect")
    hog, ours = one_window({"name": "hog"}, planes)
    theirs = cv2.HOGDescriptor().compute(pixels if grey else pixels[..., ::-1].copy())
    assert len(ours) == 3780
    np.testing.assert_allclose(ours[opencv_order(hog, Window((64, 128)))], theirs, atol=2e-3)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"colour": "lab"},
        {"gamma": "none"},
        {"gamma": "log"},
        {"smoothing": 1.0},
        *({"gradient": name} for name in MASKS),
        {"bins": 18, "signed": True},
        {"bins": 3},
        {"vote": "sqrt"},
        {"vote": "square"},
        {"interpolate": False, "gaussian": 0, "bins": 7},
        {"cell": 5, "block": 3, "block_stride": 5},
        {"cell": 10, "block": 1},
        {"block_stride": 7},
        *({"norm": norm} for norm in ("none", "l1", "l1-sqrt", "l2")),
    ],
    ids=str,
)
def test_every_option_against_the_formula(options):
    table = {"name": "hog", "cell": 8} | options
    margin = one_window(table, noise(40, 40))[0].margin
    hog, ours = one_window(table, planes := noise(40 + 2 * margin, 160 + 2 * margin))
    side = hog.cell * hog.block
    pixel = np.arange(side)
    away = np.abs(pixel + 0.5 - hog.cell * (np.arange(hog.block)[:, None] + 0.5)) / hog.cell
    along = (1 - away).clip(min=0) if hog.interpolate else away < 0.5
    if hog.gaussian:
        along = along * np.exp(-((pixel - side / 2) ** 2) / (2 * (hog.gaussian * side) ** 2))
    weights = np.einsum("ay,bx->abyx", along, along).reshape(-1, side, side)
    assert_close(ours, slow_blocks(hog, planes, weights))


@pytest.mark.parametrize(("centre", "cells"), [("whole", 5), ("divided", 8)])
def test_circular_blocks_against_the_formula(centre, cells):
    chog, ours = one_window({"name": "chog", "centre": centre}, planes := noise(130, 66))
    weights = chog.cell_weights
    centre_areas = [16 * np.pi / (cells - 4)] * (cells - 4)
    np.testing.assert_allclose(weights.sum(axis=(1, 2)), centre_areas + [12 * np.pi] * 4, rtol=0.02)
    assert weights[-4, 8:, 8:].sum() == weights[-4].sum()  # the first sector is one quadrant
    assert_close(ours, slow_blocks(chog, planes, weights))


@pytest.mark.parametrize(("cell", "interpolate"), [(3, True), (4, True), (6, False)])
def test_fhog_against_the_formula(cell, interpolate):
    margin = cell + cell // 2 + 1
    planes = noise(24 + 2 * margin, 36 + 2 * margin)
    _, ours = one_window({"name": "fhog", "cell": cell, "interpolate": interpolate}, planes)
    votes = slow_votes(planes, 1, 18, True, 0, interpolate)

    def along(length):
        centres = cell // 2 + cell * (np.arange(length // cell + 2) + 0.5)
        return (
            1 - np.abs(np.arange(length + 2 * margin - 2) + 0.5 - centres[:, None]) / cell
        ).clip(min=0)

    signed = np.einsum("ry,cx,byx->rcb", along(24), along(36), votes)
    unsigned = signed[..., :9] + signed[..., 9:]
    energy, expected = (unsigned**2).sum(axis=2), []
    for y, x in np.ndindex(24 // cell, 36 // cell):
        norms = np.sqrt(
            [[energy[y + i : y + i + 2, x + j : x + j + 2].sum()] for i in (0, 1) for j in (0, 1)]
        )
        first, second = ((h[y + 1, x + 1] / norms).clip(max=0.2) for h in (signed, unsigned))
        expected += [
            *first.sum(axis=0) / 2,
            *second.sum(axis=0) / 2,
            *first.sum(axis=1) / np.sqrt(18),
        ]
    assert_close(ours, np.array(expected), 5e-3)
