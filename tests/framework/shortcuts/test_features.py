import numpy as np
import pytest
from skimage import data
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import slidebox
from slidebox import DescriptorTransformer, SlideboxError
from slidebox.registry import installed

PHOTO = data.astronaut()


def test_hog_is_the_row_that_a_detector_sees():
    crop = PHOTO[:128, 200:264]
    scene = slidebox.load_spec({"window": {"size": [64, 128]}}).open(crop)
    values = slidebox.hog(crop)
    assert values.shape == (3780,)
    np.testing.assert_allclose(values, scene.rows(np.array([[0.0, 0, 64, 128]]))[0], atol=1e-5)


def test_an_image_of_any_size_keeps_its_whole_cells():
    wide = np.tile(PHOTO[:21], (1, 3, 1))[:, :1101]
    assert len(slidebox.hog(wide, bins=6)) == (1101 // 8 - 1) * 4 * 6


def test_size_resizes_the_image():
    small = PHOTO[:32, 200:232]
    large = small.repeat(2, axis=0).repeat(2, axis=1)
    resized, plain = slidebox.features(large, "fhog", (32, 32)), slidebox.features(small, "fhog")
    np.testing.assert_allclose(resized, plain, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: slidebox.hog(PHOTO[:3, :3]), "too small"),
        (lambda: slidebox.hog(PHOTO[:12, :12]), "do not fit"),
        (lambda: slidebox.hog(PHOTO, bin=4), "Did you mean 'bins'"),
        (lambda: slidebox.features(PHOTO, "hogg"), "Did you mean 'hog'"),
        (lambda: slidebox.features(PHOTO, size=(0, 5)), "size: must be at least 4"),
        (lambda: DescriptorTransformer().transform([PHOTO[:32], PHOTO[:64]]), "differ in size"),
        (lambda: DescriptorTransformer().transform([]), "no images"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(SlideboxError, match=message):
        call()


def test_the_transformer_can_be_searched_in_a_pipeline():
    crops, is_face = data.lfw_subset()[70:130], np.arange(60) < 30
    pipeline = make_pipeline(DescriptorTransformer(size=(24, 24)), LinearSVC())
    choices = {"descriptortransformer__descriptor": ["fhog", {"name": "hog", "cell": 6}]}
    assert GridSearchCV(pipeline, choices, cv=2).fit(crops, is_face).best_score_ > 0.85


def test_a_descriptor_that_is_defined_again_is_used_anew():
    def defined(factor):
        def level(patch):
            return np.full(1, factor, np.float32)

        return slidebox.vector_descriptor(level)

    crop = PHOTO[:32, :32]
    for factor in (1, 2):
        joined = {"name": "concat", "parts": [defined(factor)(), "hog"]}
        assert slidebox.features(crop, joined)[0] == factor
        with installed().including(defined(factor)):
            assert slidebox.features(crop, "level")[0] == factor
