"""The public names are documented, stand in one place, and include all that the release showed."""

import copy
import doctest
import inspect
import shutil
from collections import Counter
from operator import attrgetter
from types import ModuleType

import attrs
import pytest
import skimage.data
from PIL import Image

import slidebox
from slidebox.registry import installed
from toys import scene, write_voc

RELEASED = """
AffineMap Array Boxes Classifier Component Computed DataFormat Descriptor DescriptorTransformer
Detections Detector Ensemble Features Floats Grid ImageIndex Indices Lattice LinearScorer
MAX_WINDOWS Mark Picture Pipeline Planes Projection Reducer Region Rows Sample Scanner Scene Scorer
SideBySide SlideboxError Source Suppressor TrainingSet Window Windows best_first boxes_around
export_model features grid_descriptor hog hookimpl import_model inner_kernel iou labelled_image
lanes load load_spec parameter plugins read_cameras read_sources read_text register structure sweep
train vector_descriptor window_rows
"""
CALLED = """
Detector.detect Detector.save check compile_kernels detect evaluate export_model features fit
grid_descriptor hog import_model lift load load_spec new_plugin parameter plugins read_cameras
read_labels register run sweep train vector_descriptor
"""
SPEC = """
window = { size = [32, 32], object = [24, 24] }
training = { random_negatives = 100, rounds = 1 }
data = { train = [{ path = "labels" }] }
"""
CAMERA = """
[[camera]]
size = [256, 256]
matrix = [[400, 0, 128], [0, 400, 128], [0, 0, 1]]
rotation = [[1, 0, 0], [0, 0, -1], [0, 1, 0]]
translation = [{}, 1, 5]
"""


def public_names():
    members = [getattr(slidebox, name) for name in slidebox.__all__ if name != "lanes"]
    for module in [slidebox, *(each for each in members if isinstance(each, ModuleType))]:
        names = getattr(module, "__all__", [name for name in vars(module) if name[0] != "_"])
        yield from ((name, getattr(module, name)) for name in names)


def test_what_the_released_docs_and_scaffolds_show_is_still_at_the_top():
    assert not [name for name in RELEASED.split() if not hasattr(slidebox, name)]


def test_each_name_stands_in_one_place():
    assert not [name for name, count in Counter(n for n, _ in public_names()).items() if count > 1]


def test_each_class_and_function_has_a_docstring():
    values = [(name, getattr(value, "__wrapped__", value)) for name, value in public_names()]
    ours = [pair for pair in values if inspect.isclass(pair[1]) or inspect.isfunction(pair[1])]
    assert len(ours) > 100 and not [name for name, value in ours if not value.__doc__]


@pytest.mark.parametrize("name", CALLED.split())
def test_what_users_call_has_parameters_a_result_and_an_example_that_runs(
    name, model, tmp_path, monkeypatch
):
    function = attrgetter(name)(slidebox)
    text = inspect.getdoc(function)
    listed = text[text.index("Parameters\n---") : text.index("Returns\n---")]
    assert not [key for key in inspect.signature(function).parameters if key not in listed + "self"]

    shutil.copy(model, tmp_path / "model.slidebox")
    write_voc(tmp_path / "labels", [scene(seed) for seed in range(6)])
    Image.fromarray(skimage.data.astronaut()[:256, 100:356]).save(tmp_path / "photo.jpg")
    (tmp_path / "spec.toml").write_text(SPEC)
    (tmp_path / "cameras.toml").write_text(CAMERA.format(0) + CAMERA.format(0.5))
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("SLIDEBOX_DATA", raising=False)
    monkeypatch.setattr(installed(), "_tables", copy.deepcopy(installed()._tables))
    names = {"slidebox": slidebox, "attrs": attrs, "__name__": "__main__"}
    example = doctest.DocTestParser().get_doctest(text, names, name, None, 0)
    failed, tried = doctest.DocTestRunner(verbose=False).run(example)
    assert tried and not failed
