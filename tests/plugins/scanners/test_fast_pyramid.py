import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import map_coordinates

from slidebox import Sample, SlideboxError, load_spec
from slidebox.components import TrainingData
from slidebox_plugins.scanners import power_law
from toys import photo

IMAGE = photo(260, 200)


def levels(descriptor, samples=(), **scanner):
    scanner = {"name": "pyramid", "scale_step": 2**0.25, **scanner}
    spec = load_spec({"window": {"size": [32, 48]}, "descriptor": descriptor, "scanner": scanner})
    tuned = (
        spec.scanner.fit(TrainingData(pipeline=spec, samples=samples)) if samples else spec.scanner
    )
    scene = tuned.open(IMAGE, spec.window, spec.descriptor)
    windows = [region() for region in scene.regions(None, None)]
    return [(w.boxes(np.arange(len(w.features))), w.features.matrix()) for w in windows]


@settings(max_examples=100)
@given(
    st.floats(-20, 50), st.floats(-9, 9), st.floats(0.25, 4), st.integers(1, 40), st.integers(1, 40)
)
def test_resampling_equals_scipy(x, y, step, width, columns):
    cells, powers = np.random.default_rng(0).random((2, 7, width), np.float32), np.array([0, 0.5])
    where = np.meshgrid(y + step * np.arange(5), x + step * np.arange(columns), indexing="ij")
    expected = [
        step**-power * map_coordinates(c, where, order=1, mode="nearest")
        for c, power in zip(cells, powers, strict=True)
    ]
    places, frames = np.array([[x, y, step, step]]), np.array([[0, columns, 5]])
    ours = power_law.resample_cells(cells, places, frames, powers)[:, :, :columns]
    np.testing.assert_allclose(ours, expected, atol=1e-5)


@pytest.mark.parametrize("descriptor", ["channels", "hog", "fhog"])
def test_exact_levels_are_exact_and_the_others_close(descriptor, monkeypatch):
    monkeypatch.setattr(power_law, "BAND", 1)  # so that the cells are made in several bands
    pairs = zip(levels(descriptor), levels(descriptor, exact_every=4), strict=True)
    for index, ((boxes, exact), (same_boxes, fast)) in enumerate(pairs):
        np.testing.assert_array_equal(boxes, same_boxes)
        if index % 4 == 0:
            np.testing.assert_allclose(fast, exact, atol=1e-5)
        else:
            assert 0.7 < np.corrcoef(fast.ravel(), exact.ravel())[0, 1] < 0.99999


def test_the_fitted_power_law_removes_the_bias():
    plain = {"name": "hog", "norm": "none"}  # gradients steepen as an image shrinks
    exact = levels(plain)[2][1].mean()
    unfitted, fitted = (
        levels(plain, s, exact_every=4)[2][1].mean() for s in ((), [Sample("", IMAGE)])
    )
    assert abs(fitted / exact - 1) < 0.05 < 0.1 < abs(unfitted / exact - 1)


def test_a_descriptor_without_cells_is_refused():
    with pytest.raises(SlideboxError, match=r"scanner\.exact_every: must be 1 for haar"):
        levels("haar", exact_every=4)
