"""The `network` descriptor, on generated graphs and once on the real small backbone."""

import numpy as np
import pytest
from onnx import TensorProto, helper
from onnx.helper import make_node
from scipy.signal import correlate

import slidebox
from networks import graph_of
from slidebox import Lattice, SlideboxError, Window, iou
from slidebox.testing import conformance
from slidebox_plugins.descriptors.network import Network
from slidebox_plugins.networks import pretrained
from slidebox_plugins.networks.graph import Session
from toys import scene, toy_training

FILTERS = np.random.default_rng(0).normal(0, 0.2, (6, 3, 5, 5))
PIXELS = np.random.default_rng(1).integers(0, 256, (3, 60, 60), np.uint8)
RAW = {"mean": (0, 0, 0), "std": (1, 1, 1)}

test_each_window_alone = conformance(
    Network(outputs=("blocks.1.1", "blocks.2.2"), pool=(2, 1)), examples=3
)


def saved(folder, *more, pads=2, shape=("n", 3, "h", "w")):
    nodes = [
        make_node("Conv", ["image", "filters"], ["sums"], strides=[4, 4], pads=[pads] * 4),
        make_node("Relu", ["sums"], ["cells"]),
        *more,
    ]
    path = folder / "network.onnx"
    path.write_bytes(graph_of(nodes, {"filters": FILTERS}, shape).SerializeToString())
    return str(path)


@pytest.mark.parametrize("pads", [0, 1, 2])
def test_a_dense_window_has_the_filters_responses_at_the_middles_of_its_cells(tmp_path, pads):
    network = Network(file=saved(tmp_path, pads=pads), **RAW)
    lattice, margin = Lattice(Window((8, 12)), 4, 3, 2), network.margin
    width, height = lattice.extent(margin)
    rows = network.describe(PIXELS[:, :height, :width].copy(), lattice).matrix()
    responses = np.dstack([correlate(PIXELS / 255, own, "valid")[0] for own in FILTERS]).clip(0)
    first = margin - 1  # 5 pixels around a cell of 4
    expected = responses[first + 4 :: 4, first + 8 :: 4][:3, :2]
    np.testing.assert_allclose(rows[-1], expected.ravel(), atol=1e-4)


@pytest.mark.parametrize("batch", ["n", 1])
def test_a_network_that_looks_at_the_whole_image_runs_on_each_window(tmp_path, batch):
    mean = make_node("GlobalAveragePool", ["cells"], ["mean"])
    network = Network(file=saved(tmp_path, mean, pads=0, shape=(batch, 3, 224, 224)), **RAW)
    rows = network.describe(PIXELS[:, :13, :23].copy(), Lattice(Window((13, 13)), 10, 2, 1))
    responses = [correlate(PIXELS[:, :13, 10:23] / 255, own, "valid")[0] for own in FILTERS]
    expected = [own[::4, ::4].clip(0).mean() for own in responses]
    assert network.margin == 0
    np.testing.assert_allclose(rows.matrix()[1], expected, atol=1e-4)


def test_a_model_holds_its_network(tmp_path):
    table = {"name": "network", "file": saved(tmp_path), "outputs": ["cells"]}
    stage = {"name": "classify", "descriptor": table | {"pool": [4]}, "examples": 300}
    detector = toy_training(descriptor=table, stages=[stage]).detector
    detector.save(tmp_path / "model")
    (tmp_path / "network.onnx").unlink()
    sample = scene(100)
    found = slidebox.load(tmp_path / "model").detect(sample.image, -5)
    assert found.records() == detector.detect(sample.image, -5).records()
    assert iou(found.boxes[:1], sample.boxes) > 0.5


def outside():
    tensor = TensorProto(data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value="other.bin")
    return make_node("Constant", [], ["last"], value=tensor)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (outside(), "outside files"),
        (make_node("Loop", ["", ""], ["last"], body=helper.make_graph([], "b", [], [])), "a loop"),
        (make_node("Gelu", ["cells"], ["last"], domain="com.microsoft"), "not standard"),
    ],
)
def test_a_graph_that_is_not_whole_in_itself_is_refused_also_in_a_model(tmp_path, node, cause):
    file = saved(tmp_path, node)
    with pytest.raises(SlideboxError, match=f"network.onnx.*{cause}"):
        Network(file=file).length(Window((16, 16)))
    with pytest.raises(SlideboxError, match=cause):
        Network().restore({"graph": np.fromfile(file, np.uint8)})


def test_mistakes_name_their_cause(tmp_path):
    with pytest.raises(SlideboxError, match=r"no tensor 'cell'.*'cells'"):
        Network(file=saved(tmp_path), outputs=("cell",)).fit(None)
    with pytest.raises(SlideboxError, match="1 or 3 channels"):
        Network(file=saved(tmp_path, shape=("n", "h", "w", 3))).fit(None)
    (tmp_path / "text.onnx").write_text("a network")
    with pytest.raises(SlideboxError, match="not an ONNX file"):
        Network(file=str(tmp_path / "text.onnx")).fit(None)


def test_weights_in_a_folder_are_checked(tmp_path, real_backbones, monkeypatch):
    monkeypatch.setenv("SLIDEBOX_WEIGHTS", str(tmp_path))
    with pytest.raises(SlideboxError, match=r"There is no .*model\.safetensors"):
        Network().fit(None)
    (tmp_path / "model.safetensors").write_bytes(b"other weights")
    with pytest.raises(SlideboxError, match="damaged"):
        Network().fit(None)


def test_the_real_small_backbone_computes_what_timm_does(real_backbones, tmp_path):
    try:
        file = pretrained.weights_file("mobilenetv3-small")
    except pretrained.NoWeightsError as error:
        pytest.skip(str(error))
    (tmp_path / "model.safetensors").write_bytes(file.read_bytes())
    model = pretrained.backbone_model("mobilenetv3-small", str(tmp_path))
    images = np.random.RandomState(0).normal(size=(2, 3, 96, 128)).astype(np.float32)
    (maps,) = Session(model).run(images)
    # From timm's `forward_features` on the same input.
    expected = [2.24447, 1.94046, 0.0, -0.04129, 0.15248, 0.9698]
    ours = [*maps[0, :4].mean(axis=(1, 2)), maps.mean(), maps.std()]
    np.testing.assert_allclose(ours, expected, atol=1e-3)
    detector, sample = toy_training(descriptor="network").detector, scene(100)
    assert iou(detector.detect(sample.image, -1).boxes[:1], sample.boxes) > 0.5
