"""Learning filters, which needs the extra `torch`."""

import subprocess
import sys

import numpy as np
import pytest
from attrs import evolve

import slidebox
from slidebox import SlideboxError, Window, iou
from slidebox.testing import conformance
from slidebox_plugins.convnets.fixed_point import UNIT
from slidebox_plugins.descriptors.convnet import Convnet as ConvnetDescriptor
from slidebox_plugins.stages.convnet import Convnet as ConvnetStage
from toys import scene

torch = pytest.importorskip("torch")
from slidebox_plugins.convnets import training  # noqa: E402
from slidebox_plugins.convnets.muon import MOMENTUM, Muon  # noqa: E402

test_laws = conformance(ConvnetDescriptor, ConvnetStage, examples=3)

SPEC = {
    "window": {"size": [12, 12]},
    "descriptor": {"name": "convnet", "steps": 200, "examples": 600, "occlusion": 0},
    "scanner": {"name": "pyramid", "min_size": 24, "scale_step": 2},
    "training": {"random_negatives": 200, "rounds": 0},
    "stages": [{"name": "convnet", **ConvnetStage.example, "steps": 200, "examples": 600}],
}


@pytest.fixture(scope="module")
def detector():
    return slidebox.fit(slidebox.load_spec(SPEC), [scene(i) for i in range(40)], "target").detector


@pytest.mark.parametrize(("stages", "least"), [(0, 0.75), (1, 0.85)])
def test_one_level_an_octave_finds_objects_of_any_size_closely(detector, stages, least):
    detector, overlaps = evolve(detector, stages=detector.stages[:stages]), []
    for side in range(24, 90, 5):
        sample = scene(100 + side, [(17, 11, 17 + side, 11 + side)], (130, 120))
        overlaps.append(iou(detector.detect(sample.image, -np.inf).boxes[:1], sample.boxes).max())
    assert min(overlaps) > 0.6 and np.mean(overlaps) > least


@pytest.mark.parametrize(("gain", "haze"), [(1, 0), (0.15, 0), (0.4, 140)])
def test_the_threshold_holds_in_any_light(detector, gain, haze):
    samples = [scene(seed) for seed in range(200, 220)]
    found = [detector.detect(np.uint8(gain * sample.image + haze)) for sample in samples]
    pairs = zip(found, samples, strict=True)
    hits = sum((iou(own.boxes, sample.boxes) > 0.5).any() for own, sample in pairs)
    assert hits >= 18 and sum(map(len, found)) <= hits + 3


def test_a_saved_model_detects_the_same_without_pytorch(detector, tmp_path):
    detector.save(tmp_path / "model.slidebox")
    np.save(tmp_path / "image.npy", image := scene(300).image)
    program = (
        "import sys; sys.modules['torch'] = None; import numpy, slidebox;"
        "print(slidebox.load('model.slidebox').detect(numpy.load('image.npy')).json_line(''))"
    )
    output = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert len(found := detector.detect(image)) and output.strip() == found.json_line("").strip()


def test_the_filters_refuse_another_window(detector):
    with pytest.raises((SlideboxError, ValueError), match="trained for"):
        evolve(detector.pipeline, window=Window((24, 24)))


def test_folding_the_normalisation_keeps_the_outputs():
    rng = np.random.default_rng(0)
    model = training._Model(ConvnetDescriptor(colour=True).layers((32, 36)), rng)
    model.precision, images = torch.float32, np.int16(UNIT * rng.normal(1, 2, (40, 3, 48, 52)))
    with torch.no_grad():
        for tensor in (*model.gains, *model.biases):
            tensor += torch.tensor(rng.normal(0, 0.3, len(tensor)))
        for _ in range(100):  # until the running means are this batch's
            outputs = model(torch.tensor(images)).numpy(force=True)
    assert model.network()(images) == pytest.approx(outputs, abs=0.01)


@pytest.mark.parametrize("shape", [(16, 48), (40, 12)])
def test_muon_steps_as_pytorchs_does(shape):
    start, *gradients = torch.tensor(np.random.default_rng(0).normal(0, 1, (5, *shape))).float()
    own, other = (start.clone().requires_grad_() for _ in range(2))
    ours, theirs = Muon([own], 0.03), torch.optim.Muon([other], 0.1, 0.03, MOMENTUM)
    for gradient in gradients:
        own.grad, other.grad = gradient.clone(), gradient.clone()
        ours.step(0.1)
        theirs.step()
    assert (own - other).norm() < 0.05 * (other - start).norm()  # it rounds to bfloat16
