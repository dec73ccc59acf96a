"""Running a network, and making its training crops. None of this needs PyTorch."""

import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st
from numpy.lib.stride_tricks import sliding_window_view
from scipy.ndimage import uniform_filter

import slidebox
from slidebox import Sample, SlideboxError, Window
from slidebox.components import TrainingData
from slidebox_plugins.convnets import batches, component
from slidebox_plugins.convnets.contrast import normalised
from slidebox_plugins.convnets.fixed_point import LIMIT, UNIT
from slidebox_plugins.convnets.network import Layer, Network
from slidebox_plugins.convnets.patches import Patches
from slidebox_plugins.convnets.targets import NEGATIVE, POSITIVE, UNKNOWN
from slidebox_plugins.convnets.task import Task, regressed
from slidebox_plugins.descriptors.convnet import Convnet
from toys import photo, planes_of, scene, toy_spec

WINDOW = Window((12, 16))
SCAN = Task(window=WINDOW, field=(32, 36), stride=4, reach=2, match=0.75)


def random_network(layers, rng):
    weights = [rng.normal(0, np.prod(layer[1:4]) ** -0.5, layer[:4]) for layer in layers]
    return Network(layers, weights, [rng.normal(size=layer.filters) for layer in layers])


@given(st.lists(st.integers(1, 40), min_size=2, max_size=3), st.integers(0, 9), st.booleans())
def test_the_network_is_its_convolutions(filters, spare, colour):
    rng = np.random.default_rng(spare)
    layers = Convnet(filters=tuple(filters), units=21, colour=colour).layers((20, 25))
    network = random_network(layers, rng)
    images = rng.integers(-500, 500, (3, layers[0].channels, 25 + spare, 20 + 2 * spare))
    values = images.transpose(0, 2, 3, 1) / UNIT
    for index, layer in enumerate(layers):
        values = values.clip(0, LIMIT) if index else values
        windows = sliding_window_view(values, layer[1:3], (1, 2))[
            :, :: layer.stride, :: layer.stride
        ]
        values = np.einsum("nyxcij,fijc->nyxf", windows, network.weights[index])
        values += network.biases[index]
    assert network(images) == pytest.approx(values, abs=0.02)


@pytest.mark.parametrize("side", [4, 72])
def test_no_sum_overflows_though_every_input_is_at_its_limit(side):
    weights = np.random.default_rng(0).choice([-1, 1], (1, side, side, 3)) * 2.0**-13
    network = Network([Layer(1, side, side, 3, 1)], [weights], [np.zeros(1)])
    worst = np.sign(weights).transpose(0, 3, 1, 2) * LIMIT * UNIT
    wanted = LIMIT * np.abs(weights).sum()
    found = network(np.vstack([worst, -worst]))[:, 0, 0, 0]
    assert found == pytest.approx([wanted, -wanted], rel=0.02)


@pytest.mark.parametrize("size", [(9, 9), (37, 20), (64, 11)])
def test_contrast_is_the_difference_from_the_local_mean_over_the_deviation(size):
    red, green, blue = image = planes_of(photo(*size)).astype(float)
    grey = (red + 2 * green + blue + 2) // 4
    mean = uniform_filter(grey, 9)
    deviation = np.sqrt(uniform_filter(grey**2, 9) - mean**2 + (1 + 0.03 * mean) ** 2)
    wanted = np.array([(grey - mean) / deviation, *3 * (image[::2] - green) / (mean + 8)])
    found = normalised(image[None], True)[0] / UNIT
    assert found == pytest.approx(wanted[:, 4:-4, 4:-4], abs=0.003)
    assert not normalised(grey[None, None], True)[0, 1:].any()


@pytest.mark.parametrize("task", [SCAN, Task(window=WINDOW, field=(32, 36))], ids=["scan", "stage"])
def test_targets_lead_from_each_positive_window_to_the_object(task):
    image = np.zeros((200, 200), np.uint8)
    image[80:112, 60:84] = 255
    spec = toy_spec(training__augment={"rotation": 30})
    samples = [Sample("box", image, [[60, 80, 84, 112]])]
    data = TrainingData(pipeline=spec.pipeline, samples=samples, settings=spec.training)
    patches = Patches(data, task, colour=False, most=10)
    patches.add(patches.objects(), random=1)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(batches, "normalised", lambda crops, _: crops.astype(float))
        crops, targets = batches.batch(patches, np.zeros(40, int), 0, np.random.default_rng(0))
    positives = np.argwhere(targets[..., 0] == POSITIVE)
    assert len(set(positives[:, 0])) > 30
    for index, row, column in positives:
        middle = (np.array([[column, row]]) - (task.cells - 1) / 2) * task.stride
        window = slidebox.boxes_around(middle + np.divide(task.crop, 2), np.array(WINDOW.object))
        box = regressed(window, targets[index, row, column][None], task.reach)
        bright = np.argwhere(crops[index, 0] > 127)[:, ::-1] + 0.5
        assert slidebox.boxes.centres(box)[0] == pytest.approx(bright.mean(axis=0), abs=0.6)
        assert slidebox.boxes.volumes(box)[0] == pytest.approx(len(bright), rel=0.15)


@pytest.mark.parametrize(
    "unsure", [{"ignored": [False, True]}, {"background": False}], ids=["ignored", "unlabelled"]
)
def test_what_may_hold_an_object_is_never_a_negative(unsure):
    sample = Sample("a", np.zeros((400, 400), np.uint8), [[0, 0, 12, 16], [100, 100, 400, 400]])
    labels = []
    for one in (sample, evolve(sample.select([0]) if "background" in unsure else sample, **unsure)):
        patches = Patches(TrainingData(pipeline=toy_spec().pipeline, samples=[one]), SCAN, False, 9)
        patches.add(others=[np.array([[240.0, 240, 252, 256]])])
        targets = batches.batch(patches, np.zeros(4, int), 0, np.random.default_rng(0)).targets
        labels.append(set(targets[..., 0].ravel()))
    assert labels == [{NEGATIVE}, {UNKNOWN}]


def test_no_box_is_larger_than_max_size_though_a_level_finds_larger_ones():
    descriptor = Convnet()
    network = random_network(descriptor.layers((32, 36)), np.random.default_rng(0))
    scanner = slidebox.structure({"name": "pyramid", "scale_step": 2}, slidebox.Scanner, WINDOW)
    opened = scanner.open(photo(), WINDOW, evolve(descriptor, network=network))

    def heights(most):
        scanned = [region() for region in opened.regions(None, most)]
        boxes = np.vstack([each.boxes(np.arange(len(each.features))) for each in scanned])
        return slidebox.boxes.sizes(boxes)[:, 1]

    assert heights(20).max() < 20.001 < heights(40).max() < 40.001 < heights(None).max()


def test_training_without_pytorch_names_the_extra(monkeypatch):
    monkeypatch.setattr(component, "find_spec", lambda name: None)
    with pytest.raises(SlideboxError, match="extra `torch`"):
        slidebox.fit(toy_spec(descriptor="convnet"), [scene(i) for i in range(4)])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"filters": [16] * 9}, "too many layers for 52x52"),
        ({"filters": [16]}, "more convolutions than filters"),
        ({"filters": [256], "strides": [1], "units": 1024}, "weights"),
        ({"filters": [16], "strides": [1]}, "values in a window"),
    ],
)
def test_a_network_that_cannot_be_built_is_refused_with_the_spec(table, message):
    with pytest.raises(SlideboxError, match=message):
        toy_spec(descriptor={"name": "convnet", **table})
