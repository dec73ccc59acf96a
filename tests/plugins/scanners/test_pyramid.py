import numpy as np
import pytest

import slidebox
from slidebox import load_spec
from slidebox.boxes import centres, sizes
from slidebox_plugins.scanners import pyramid_plan, pyramid_scene
from toys import UNTRAINED_DESCRIPTORS, photo

IMAGE = photo(150, 110)


def scan(descriptor="hog", **scanner):
    window = {"size": [32, 48], "object": [20, 40]}
    tables = {"window": window, "descriptor": descriptor, "scanner": {"name": "pyramid", **scanner}}
    scene = load_spec(tables).open(IMAGE)
    windows = [region() for region in scene.regions(None, None)]
    boxes = np.vstack([w.boxes(np.arange(len(w.features))) for w in windows])
    return scene, boxes, np.vstack([w.features.matrix() for w in windows])


def heights(boxes):
    return sorted(set(sizes(boxes)[:, 1].round(3)))


@pytest.mark.parametrize("kind", UNTRAINED_DESCRIPTORS, ids=lambda kind: kind.name)
@pytest.mark.parametrize("border", ["edge", "reflect"])
def test_a_training_row_equals_the_scanned_window(kind, border):
    scene, boxes, scanned = scan(kind.name, scale_step=1.3, upsample=1.2, border=border, stride=12)
    assert len(heights(boxes)) == 5
    np.testing.assert_allclose(scene.rows(boxes), scanned, atol=1e-5)


@pytest.mark.parametrize("stride", [1, 3, 4, 6, 8])
def test_any_stride_gives_each_position_once(stride):
    scene, boxes, scanned = scan(scales=[1], stride=stride, padding=[2, 0])
    expected = [(x + 16, y + 24) for x in range(-2, 121, stride) for y in range(0, 63, stride)]
    assert sorted(map(tuple, centres(boxes))) == expected
    np.testing.assert_allclose(scene.rows(boxes[::37]), scanned[::37], atol=1e-5)


def test_tiles_change_nothing(monkeypatch):
    _, boxes, scanned = scan(scale_step=1.5)
    monkeypatch.setattr(pyramid_plan, "TILE", (20, 30))
    monkeypatch.setattr(pyramid_scene, "plan", pyramid_plan.plan.__wrapped__)
    _, tiled_boxes, tiled = scan(scale_step=1.5)
    order, tiled_order = np.lexsort(boxes.T), np.lexsort(tiled_boxes.T)
    np.testing.assert_array_equal(tiled_boxes[tiled_order], boxes[order])
    np.testing.assert_allclose(tiled[tiled_order], scanned[order], atol=1e-5)


def contents(regions):
    windows = [region() for region in regions]
    weights = np.random.default_rng(0).normal(size=windows[0].features.width).astype(np.float32)
    parts = [
        (w.boxes(np.arange(len(w.features))), w.features.matrix(), w.features.dot(weights))
        for w in windows
    ]
    return [np.concatenate(each) for each in zip(*parts, strict=True)]


@pytest.mark.parametrize("descriptor", ["hog", "fhog", "channels"])
@pytest.mark.parametrize("settings", [{}, {"stride": 6}, {"max_size": 60}, {"exact_every": 4}])
def test_levels_that_share_a_sheet_give_the_same_windows(descriptor, settings):
    scene = scan(descriptor, scale_step=1.15, **settings)[0]
    plain, packed = scene.regions(None, None), scene.packed_regions(None, None, 1)
    assert len(packed) < len(plain)
    plain, packed = contents(plain), contents(packed)
    for ours, expected in zip(packed, plain, strict=True):
        order, plain_order = np.lexsort(packed[0].T), np.lexsort(plain[0].T)
        np.testing.assert_allclose(ours[order], expected[plain_order], atol=1e-4)


def test_a_level_that_is_cut_up_for_threads_gives_the_very_same_windows_in_order():
    scene = scan(scales=[3, 0.5], stride=8)[0]
    one, three = (scene.packed_regions(None, None, threads) for threads in (1, 3))
    assert len(three) > len(one)
    for ours, expected in zip(contents(three), contents(one), strict=True):
        np.testing.assert_array_equal(ours, expected)


def test_scales_and_sizes():
    assert heights(scan(scales=[0.5, 2, 1])[1]) == [20, 40, 80]
    assert heights(scan(scales=[0.5, 2, 1], min_size=30, max_size=79)[1]) == [40]
    assert heights(scan(scale_step=2, upsample=2)[1]) == [20, 40, 80]
    assert heights(scan(scale_step=1.5, min_size=30, max_size=45)[1]) == [30, 45]


def test_a_centred_grid_leaves_equal_margins():
    _, boxes, _ = scan(scales=[1], stride=8, centred=True)
    np.testing.assert_array_equal(centres(boxes).mean(axis=0), [75, 55])


def test_a_mirrored_row_is_the_row_of_the_mirrored_image():
    spec = slidebox.load_spec({"window": {"size": [32, 48]}})
    mirrored = spec.open(IMAGE).rows(np.array([[10.0, 20, 42, 68]]), mirror=True)
    np.testing.assert_array_equal(
        mirrored, spec.open(IMAGE[:, ::-1]).rows(np.array([[108.0, 20, 140, 68]]))
    )
