import json
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from typer.testing import CliRunner

import slidebox
from slidebox.cli.app import app

ROOT = Path(__file__).parents[3]
WINDOW = "window = { size = [32, 32] }\n"


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(CliRunner().invoke(app, ["plugins", "--schema"]).stdout)
    Draft7Validator.check_schema(schema)
    return Draft7Validator(schema)


@pytest.mark.parametrize(
    "path", sorted(ROOT.glob("experiments/**/*.toml")), ids=lambda path: path.stem
)
def test_our_specs_are_valid(validator, path):
    validator.validate(tomllib.loads(path.read_text()))


def test_a_filled_spec_is_valid(validator):
    spec = slidebox.load_spec(ROOT / "experiments/quickstart.toml", {"descriptor": "concat"})
    validator.validate(slidebox.components.unstructure(spec))


@pytest.mark.parametrize(
    ("text", "valid"),
    [
        ("", False),
        (WINDOW, True),
        ("window = { size = [32] }", False),
        ("window = { object = [32, 32] }", False),
        (WINDOW + "descriptor = 'fhog'", True),
        (WINDOW + "descriptor = 'hogg'", False),
        (WINDOW + "descriptor = { bins = 4 }", False),
        (WINDOW + "descriptor = { name = 'hog', block = 3 }", True),
        (WINDOW + "descriptor = { name = 'fhog', block = 3 }", False),
        (WINDOW + "descriptor = { name = 'hog', cell = 1 }", False),
        (WINDOW + "descriptor = { name = 'concat', parts = [{ name = 'hog', cel = 4 }] }", False),
        (WINDOW + "classifier = { name = 'linear-svm', C = 'auto' }", True),
        (WINDOW + "classifier = { name = 'linear-svm', C = 0 }", False),
        (WINDOW + "scanner = { name = 'pyramid', scales = 2 }", True),
        (WINDOW + "training = { mirror = 'false' }", False),
    ],
)
def test_the_schema_agrees_with_the_loader(validator, text, valid):
    tables = tomllib.loads(text)
    assert validator.is_valid(tables) == valid
    if valid:
        slidebox.load_spec(tables)
    else:
        with pytest.raises(slidebox.SlideboxError):
            slidebox.load_spec(tables)


def test_sweeps_and_extensions_are_known(validator):
    assert validator.is_valid({"extends": "base.toml", "sweep": {"seeds": [0, 1]}})
    assert validator.is_valid({"extends": "base.toml", "scanner": {"min_size": 9}, "window": {}})
    assert not validator.is_valid({"extends": "base.toml", "sweep": {"mode": "random"}})
