from pathlib import Path

import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox.reports.misses import Reason, reasons


@pytest.fixture(scope="module")
def scene(quickstart):
    spec = slidebox.load_spec(quickstart.folder / "spec.toml")
    return spec.evaluation.protocols[0], slidebox.read_sources(spec.data.train, Path())[0]


@pytest.mark.parametrize(
    ("size", "reason"),
    [
        ((12, 12), Reason.TOO_SMALL),
        ((40, 40), Reason.LOW_SCORE),
        ((70, 40), Reason.LOW_SCORE),
        ((120, 40), Reason.WRONG_SHAPE),
        ((14, 40), Reason.WRONG_SHAPE),
        ((200, 200), Reason.TOO_LARGE),
    ],
)
def test_the_box_gives_the_reason(quickstart, scene, size, reason):
    pipeline = quickstart.detector.pipeline
    scanner = evolve(pipeline.scanner, max_size=100)
    detector = evolve(quickstart.detector, pipeline=evolve(pipeline, scanner=scanner))
    box = np.array([[0.0, 0, *size]])
    blank = slidebox.Sample("blank", np.zeros((240, 320), np.uint8), box)
    assert reasons(detector, scene[0], blank, box + 5, box) == [reason]


def test_only_an_object_whose_window_passed_was_suppressed(quickstart, scene):
    protocol, sample = scene
    face = sample.objects[:1]
    rival = face + 0.6 * (face[0, 2] - face[0, 0])
    assert reasons(quickstart.detector, protocol, sample, rival, face) == [Reason.SUPPRESSED]
    strict = evolve(quickstart.detector, threshold=99.0)
    assert reasons(strict, protocol, sample, rival, face) == [Reason.LOW_SCORE]
