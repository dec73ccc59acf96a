import itertools

import pytest
from attrs import evolve

import slidebox
from slidebox import Classifier, Descriptor, Reducer, Suppressor, iou
from slidebox.registry import installed
from toys import scene, toy_training


def names(kind):
    # One needs PyTorch, one is only imported, and one would chain the weak windows to the object.
    others = "convnet", "viola-jones", "neighbours"
    return [each.name for each in installed().of_kind(kind) if each.name not in others]


@pytest.mark.parametrize(
    ("descriptor", "reducer", "classifier"),
    list(itertools.product(names(Descriptor), [None, *names(Reducer)], names(Classifier))),
)
def test_every_combination_trains_saves_loads_and_detects(
    descriptor, reducer, classifier, tmp_path
):
    parts = {"descriptor": descriptor, "reducer": reducer, "classifier": classifier}
    trained = toy_training(12, **parts, training__per_round=40, scanner__scale_step=1.25).detector
    sample = scene(100, [(40, 28, 70, 58)])
    for name in names(Suppressor):
        pipeline = evolve(trained.pipeline, suppressor=slidebox.structure(name, Suppressor))
        detector = evolve(trained, pipeline=pipeline)
        detector.save(tmp_path / "model")
        loaded = slidebox.load(tmp_path / "model")
        found = loaded.detect(sample.image, loaded.score_floor, threads=1)
        assert found.records() == detector.detect(sample.image, detector.score_floor).records()
        if descriptor != "network":  # whose weights are random here
            assert iou(found.boxes[:1], sample.boxes) > 0.5
