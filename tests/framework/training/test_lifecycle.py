"""A stranger's parts are trained, stored and loaded with no help from the framework."""

import numpy as np
import pytest
from attrs import evolve, frozen

import slidebox
from slidebox.boxes import sizes
from slidebox.components import learned, stored_array
from slidebox.evaluation import assess, predict
from slidebox.images import read_image
from slidebox.registry import installed
from toys import scene, toy_spec, toy_training


@frozen(kw_only=True)
class Centred(slidebox.Descriptor):
    name = "centred"
    step, uses_colour = 4, False

    mean: np.ndarray | None = learned()

    def fit(self, data):
        return evolve(self, mean=np.mean([*map(read_image, data.images())], dtype=np.float32))

    def arrays(self):
        return {"mean": np.array(self.mean)}

    def restore(self, arrays):
        return evolve(self, mean=stored_array(arrays, "mean", ()))

    def length(self, window):
        return window.size[0] * window.size[1] // 16

    def describe(self, image, lattice):
        span = tuple(side // 4 for side in lattice.window.size)
        return slidebox.Grid((image[:, ::4, ::4] - self.mean) / 64, 4, span, lattice)


@frozen(kw_only=True)
class BySize(slidebox.Stage):
    name = "by-size"
    names_classes = keeps_scores = True
    labels = "large", "small"

    def apply(self, found, scanned):
        return evolve(found, labels=np.where(sizes(found.boxes)[:, 1] > 36, "large", "small"))


@frozen(kw_only=True)
class Averaging(slidebox.Suppressor):
    name = "averaging"

    def suppress(self, boxes, scores):
        kept, _ = slidebox.structure("greedy", slidebox.Suppressor).suppress(boxes, scores)
        near = slidebox.iou(kept, boxes) > 0.3
        return kept, near @ scores / near.sum(axis=1)


@pytest.mark.parametrize(
    "overrides",
    [
        {"descriptor": "centred"},
        {"descriptor": {"name": "concat", "parts": ["hog", "centred"]}},
        {"stages": [{"name": "box-regression", "descriptor": "centred"}]},
        {"stages": [{"name": "rescoring", "descriptor": "centred", "classifier": "linear-svm"}]},
    ],
)
def test_a_descriptor_learns_wherever_it_stands(overrides, tmp_path):
    with installed().including(Centred):
        detector, image = toy_training(**overrides).detector, scene(100).image
        detector.save(tmp_path / "model")
        loaded = slidebox.load(tmp_path / "model")
        assert loaded.to_bytes() == detector.to_bytes()
    assert loaded.detect(image).records() == detector.detect(image).records() != []


def test_rows_know_their_axes():
    assert toy_training().examples.shape == {"row": 7, "column": 7, "channel": 36}


def test_a_stage_names_classes_and_each_is_measured():
    def sized(seed):
        side = 26 + 20 * (seed % 2)
        sample = scene(seed, [(20, 20, 20 + side, 20 + side)])
        return evolve(sample, labels=["large" if seed % 2 else "small"])

    with installed().including(BySize):
        spec = toy_spec(stages=["by-size"], data__validation=0.4)
        result = slidebox.fit(spec, [sized(seed) for seed in range(16)])
    assert result.detector.labels == ("large", "small")
    assert {name: own["ap"] for name, own in result.validation.classes.items()} == {
        "large": 1,
        "small": 1,
    }


@pytest.mark.parametrize("swapped_in", [False, True])
def test_stated_figures_are_what_detect_gives_with_any_suppressor(swapped_in):
    with installed().including(Averaging):
        detector = toy_training(suppressor="greedy" if swapped_in else "averaging").detector
    if swapped_in:
        pipeline = evolve(detector.pipeline, suppressor=Averaging())
        detector = evolve(detector, pipeline=pipeline, threshold=-0.5)
    samples, voc = [scene(seed) for seed in range(100, 120)], toy_spec().evaluation.protocols
    stated = assess(predict(detector, samples, 1, ""), voc).metrics
    found = [detector.detect(sample.image) for sample in samples]
    hits = sum(voc[0].match(*pair).hits.sum() for pair in zip(samples, found, strict=True))
    assert (stated["precision"], stated["recall"]) == (hits / sum(map(len, found)), hits / 20)
    assert stated["recall"] > 0.7
