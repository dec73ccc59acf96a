"""`.ci/plugins` installs and runs the packages; these tests need no installation."""

import runpy
import tomllib

import pytest
from typer.testing import CliRunner

import slidebox
from slidebox import SlideboxError
from slidebox.cli.app import app
from slidebox.scaffold.package import KINDS
from slidebox.testing import check_law, laws_of


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_obeys_its_laws_as_generated(kind, tmp_path, monkeypatch):
    slidebox.new_plugin(tmp_path, kind, f"new-{kind}")
    project = tomllib.loads((tmp_path / "pyproject.toml").read_text())["project"]
    monkeypatch.syspath_prepend(tmp_path / "src")
    (module,) = project["entry-points"]["slidebox"].values()
    (component,) = runpy.run_module(f"{module}.__init__")["slidebox_components"]()
    assert (component.kind, component.name) == (kind, f"new-{kind}")
    for law in laws_of(component):
        check_law(component, law.name, examples=2)


def test_the_name_comes_from_the_folder_and_stays_text(tmp_path):
    folder = tmp_path / 'Crème "{{ 7 }}" <b>'
    result = CliRunner().invoke(app, ["new-plugin", str(folder), "--kind", "reducer"])
    assert result.exit_code == 0
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert project["name"] == "slidebox-creme-7-b"


@pytest.mark.parametrize(
    ("kind", "name", "message"),
    [
        ("descripter", "mine", "Did you mean 'descriptor'"),
        ("descriptor", "../mine", "cannot name"),
        ("descriptor", "3d", "cannot name"),
        ("descriptor", "hog", "has the name 'hog'"),
        ("descriptor", "plugins", "has the name 'plugins'"),
    ],
)
def test_a_mistake_writes_nothing(kind, name, message, tmp_path):
    with pytest.raises(SlideboxError, match=message):
        slidebox.new_plugin(tmp_path / "new", kind, name)
    assert not list(tmp_path.iterdir())


def test_no_file_is_replaced(tmp_path):
    (tmp_path / "README.md").write_text("Mine")
    with pytest.raises(SlideboxError, match="already exists"):
        slidebox.new_plugin(tmp_path, "scanner", "mine")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["Mine"]
