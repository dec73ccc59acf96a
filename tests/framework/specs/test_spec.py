import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slidebox import SlideboxError, load_spec
from slidebox.components import unstructure
from slidebox.registry import installed
from slidebox.specs.files import data_folder, spec_text

BASE = {"window": {"size": [64, 128]}}
EXPERIMENTS = Path(__file__).parents[3] / "experiments"


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("descriptor.cel=8", "descriptor.cel: unknown key. Did you mean 'cell'?"),
        ("trainig.rounds=2", "trainig: unknown key. Did you mean 'training'?"),
        ("descriptor.name=hgo", "descriptor: no descriptor is named 'hgo'. Did you mean 'hog'?"),
        ("descriptor.cell=8.9", "descriptor.cell: must be a whole number, not 8.9."),
        ("descriptor.cell=true", "descriptor.cell: must be a whole number"),
        ('training.mirror="false"', "training.mirror: must be true or false"),
        ("descriptor.norm=l2hys", "descriptor.norm: cannot be 'l2hys'. Did you mean 'l2-hys'?"),
        ("classifier.C=-1", "classifier.C: must be above 0"),
        ("classifier.C=nan", 'classifier.C: must be a number or "auto"'),
        ("window.size=[64]", "window.size: must be a list of 2 values"),
        ("window.size=[64, 0]", "window.size: must be at least 4"),
        ("descriptor.cell=6", "The nearest size that they fit is [66, 126]"),
        ('data.train=[{pth="a"}]', "data.train[0].pth: unknown key. Did you mean 'path'?"),
        ("evaluation.protocols=[]", "evaluation.protocols: must name at least one"),
        ("search.values.gamma=[1]", "search.values: gamma: unknown key"),
        (
            'reducer={name="pca", components=9000}',
            "reducer.components: is 9000, but the descriptor has only 3780",
        ),
        (
            'descriptor={name="concat", parts=[{name="lbp", cell=24}]}',
            "descriptor.parts[0]: blocks of 24 px",
        ),
        ("descriptor={name=", "is not valid TOML"),
        ("seed", "must look like KEY=VALUE"),
        ("window.size.7=1", "Cannot set window.size.7"),
    ],
)
def test_a_mistake_is_named_with_its_path(setting, message):
    with pytest.raises(SlideboxError, match=re.escape(message)):
        load_spec(BASE, [setting])


def test_setting_a_table_replaces_all_of_it():
    spec = load_spec(BASE | {"descriptor": {"name": "hog", "bins": 6}}, ['descriptor={name="lbp"}'])
    assert spec.descriptor.name == "lbp"


def test_defaults_suit_the_window_unless_given():
    small = {"window": {"size": [24, 24]}}
    assert (load_spec(BASE).descriptor.cell, load_spec(small).descriptor.cell) == (8, 3)
    assert load_spec(small, ["descriptor.cell=6"]).descriptor.block_stride == 6


def test_a_filled_spec_reads_back_the_same(tmp_path):
    spec = load_spec(BASE, ["descriptor=concat", "reducer=pls", "search.values.C=[0.1, 1]"])
    (tmp_path / "spec.toml").write_text(spec_text(spec))
    assert load_spec(tmp_path / "spec.toml") == spec
    assert unstructure(spec)["descriptor"]["parts"][0]["cell"] == 8


def test_a_spec_as_notepad_saves_it(tmp_path):
    (tmp_path / "spec.toml").write_bytes(b"\xef\xbb\xbfseed = 3\r\nwindow.size = [64, 128]\r\n")
    assert load_spec(tmp_path / "spec.toml") == load_spec(BASE, ["seed=3"])


def test_where_data_paths_start(monkeypatch):
    monkeypatch.setenv("SLIDEBOX_DATA", "from-environment")
    assert data_folder("specs/a.toml", "given") == Path("given")
    assert data_folder("specs/a.toml", None) == Path("from-environment")
    monkeypatch.delenv("SLIDEBOX_DATA")
    assert data_folder("specs/a.toml", None) == Path("specs")


def key_paths(table, start=""):
    for key, value in table.items():
        yield start + key
        if isinstance(value, dict):
            yield from key_paths(value, f"{start}{key}.")


FULL = load_spec(EXPERIMENTS / "person-classical.toml", {"reducer": "pca"})
NAMES = st.sampled_from([entry.component.name for entry in installed().entries()])
VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.integers(-2, 70)
    | st.floats()
    | st.text()
    | NAMES,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.just("name") | st.text(), inner, max_size=2)
    ),
    max_leaves=4,
)


@settings(max_examples=400)
@given(st.sampled_from(list(key_paths(unstructure(FULL)))), VALUES)
def test_any_value_at_any_key_gives_a_spec_or_our_error(key, value):
    try:
        spec = load_spec(FULL, {key: value})
    except SlideboxError as error:
        assert str(error)
    else:
        assert spec.feature_count > 0


def test_the_shipped_specs_load():
    paths = [path for path in EXPERIMENTS.rglob("*.toml") if "[sweep" not in path.read_text()]
    assert len([load_spec(path) for path in paths]) >= 3


@pytest.mark.parametrize("key", ["weight", "wieght", "descriptor.cell", "suppressor.overlap"])
def test_an_error_in_a_spec_of_format_1_names_its_own_key(key):
    rescoring = {"descriptor": "hog", "classifier": "linear-svm", "suppressor": "greedy"}
    with pytest.raises(SlideboxError, match=rf"^rescoring\.{key}:"):
        load_spec(BASE | {"refine": True, "rescoring": rescoring}, {f"rescoring.{key}": -1})
