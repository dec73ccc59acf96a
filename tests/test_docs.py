"""The docs are current, and their Python runs.

A page's `python` blocks run in order in one namespace, in a fresh folder that holds `experiments/`,
the quickstart's `model.slidebox` and a `photo.jpg`. To leave a block out, put
`<!-- not run: the reason -->` on the line before it.
"""

import copy
import pkgutil
import re
import runpy
import shutil
from pathlib import Path

import pytest
from PIL import Image
from skimage import data

import slidebox
from slidebox.registry import installed

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?P<before>.*)\n```(?:python|py)\n(?P<code>(?s:.*?))^```", re.MULTILINE)
# A generated block quotes the tutorial's package, which .ci/plugins installs and runs.
LEFT_OUT = re.compile(r"<!-- (not run|generated): \S.* -->")


def examples(text):
    """Each block, padded so that a traceback gives the page's line numbers."""
    return [
        "\n" * text.count("\n", 0, block.start("code")) + block["code"]
        for block in BLOCK.finditer(text)
        if not LEFT_OUT.fullmatch(block["before"])
    ]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if examples(page.read_text())], ids=lambda page: page.name
)
def test_the_examples_run(page, quickstart, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "experiments", tmp_path / "experiments")
    shutil.copy(quickstart.folder / "model.slidebox", tmp_path)
    Image.fromarray(data.astronaut()[:256, 100:356]).save(tmp_path / "photo.jpg")
    monkeypatch.chdir(tmp_path)
    # What an example registers must not reach other tests.
    monkeypatch.setattr(installed(), "_tables", copy.deepcopy(installed()._tables))
    namespace = {"__name__": "__main__"}
    for code in examples(page.read_text()):
        for package in re.findall(r"^import (pandas|supervision)", code, re.MULTILINE):
            pytest.importorskip(package)  # .ci/applications has them
        exec(compile(code, page, "exec"), namespace)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.name != "changelog.md"], ids=lambda p: p.name
)
def test_the_names_that_a_page_quotes_exist(page):
    for name in re.findall(r"[` (]slidebox((?:\.\w+)+)", page.read_text()):
        if name not in (".json", ".models"):  # a model's manifest; a group of entry points
            pkgutil.resolve_name(f"slidebox{name}")


def test_the_gallery_shows_each_method():
    shown = "".join(path.read_text() for path in ROOT.glob("docs/gallery/*.py"))
    kinds = "descriptor", "reducer", "classifier", "scanner", "suppressor", "stage", "lifter"
    ours = {
        info.name
        for info in slidebox.plugins()
        if info.package == "slidebox" and info.kind in kinds
    }
    assert not [name for name in ours if f"`{name}`" not in shown]


def test_only_marked_blocks_are_left_out():
    page = "\n```python\na\n```\n<!-- not run: slow -->\n```python\nb\n```\n\n```python\nc\n```\n"
    assert [code.strip() for code in examples(page)] == ["a", "c"]


@pytest.mark.parametrize(
    "page", [page for page in PAGES if "<!-- generated:" in page.read_text()], ids=lambda p: p.name
)
def test_generated_blocks_are_current(page):
    regenerated = runpy.run_path(ROOT / "docs/generate.py")["regenerated"]
    assert page.read_text() == regenerated(page.read_text()), "Run `python docs/generate.py`."
