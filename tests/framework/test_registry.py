import sys
from importlib.metadata import entry_points

import pytest
from typer.testing import CliRunner

import slidebox
import slidebox.registry as registry
from slidebox import SlideboxError
from slidebox.cli.app import app

PLUGIN = '''
import attrs, slidebox

@attrs.frozen
class Mine(slidebox.Suppressor):
    """Keeps [bold]everything."""
    name = "mine"
    reach: int = slidebox.parameter(3, "How far.", at_least=1)
    def suppress(self, boxes, scores):
        return boxes, scores

@slidebox.hookimpl
def slidebox_components():
    return [Mine]
'''


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts packages, given by name and source, beside the built-ins."""

    def install_(**sources):
        for name, source in sources.items():
            (tmp_path / f"{name}.py").write_text(source)
            (info := tmp_path / f"{name}-1.5.dist-info").mkdir()
            (info / "METADATA").write_text(f"Name: {name}\nVersion: 1.5\n")
            (info / "entry_points.txt").write_text(f"[slidebox]\n{name} = {name}\n")
        monkeypatch.syspath_prepend(tmp_path)
        loaded = registry.Registry(entry_points(group="slidebox"))
        for key, value in vars(loaded).items():
            monkeypatch.setattr(registry.installed(), key, value)
        return loaded

    registry.installed()
    yield install_
    for source in tmp_path.glob("*.py"):
        sys.modules.pop(source.stem, None)


def test_the_listing_shows_parameters_help_and_package(install):
    install(theirs=PLUGIN)
    shown = CliRunner().invoke(app, ["plugins", "mine"]).output
    for text in (
        "suppressor from theirs 1.5",
        "[bold]everything",
        "reach",
        "at least 1",
        "How far",
    ):
        assert text in shown
    assert "reach" in str(slidebox.spec_schema()["definitions"]["suppressor"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import not_installed", "No module named"),
        ("raise SystemExit(3)", "SystemExit"),
        ("", "no function `slidebox_components`"),
        (PLUGIN.replace("def suppress", "def supress"), "does not define suppress"),
        (PLUGIN.replace("reach: int", "reach: 'Unknown'"), "'Unknown' is not defined"),
        (PLUGIN.replace('name = "mine"', ""), "needs a line `name"),
    ],
)
def test_a_broken_plugin_is_named_and_stops_nothing_else(install, source, cause):
    (failure,) = install(broken=source, theirs=PLUGIN).failures
    assert "'broken'" in failure
    assert cause in failure
    assert [info.package for info in slidebox.plugins("mine")] == ["theirs"]


DEFERRING = """
from slidebox import hookimpl
from slidebox.components import deferred

@hookimpl
def slidebox_components():
    return deferred("suppressor", __name__, {"%s": "%s:Mine"})
"""


def test_a_deferred_component_is_imported_only_when_it_is_named(install, tmp_path):
    (tmp_path / "heavy.py").write_text(PLUGIN)
    install(theirs=DEFERRING % ("mine", "heavy"))
    assert slidebox.structure("greedy", slidebox.Suppressor) and "heavy" not in sys.modules
    assert slidebox.structure("mine", slidebox.Suppressor).reach == 3
    assert [info.package for info in slidebox.plugins("mine")] == ["theirs"]


@pytest.mark.parametrize(
    ("name", "module", "cause"),
    [("mine", "absent", "No module named 'absent'"), ("other", "heavy", "the suppressor 'mine'")],
)
def test_a_broken_deferred_component_is_named_when_needed(install, tmp_path, name, module, cause):
    (tmp_path / "heavy.py").write_text(PLUGIN)
    install(theirs=DEFERRING % (name, module))
    with pytest.raises(SlideboxError, match=f"'theirs' of theirs failed to load.*{cause}"):
        slidebox.structure(name, slidebox.Suppressor)
    assert name not in [each.name for each in registry.installed().of_kind(slidebox.Suppressor)]


def test_two_with_one_name_is_an_error_that_names_both(install):
    install(first=PLUGIN, second=PLUGIN)
    with pytest.raises(SlideboxError, match=r"both (first.*second|second.*first)"):
        slidebox.structure("mine", slidebox.Suppressor)
    assert slidebox.structure("greedy", slidebox.Suppressor).name == "greedy"


def test_registering_an_installed_class_is_no_clash(install):
    install(theirs=PLUGIN)
    slidebox.register(sys.modules["theirs"].Mine)
    assert slidebox.structure("mine", slidebox.Suppressor).reach == 3
