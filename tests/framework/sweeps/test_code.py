import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import slidebox
from slidebox.sweeps.code import code_digest

FILES = {
    "mine-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: mine\nVersion: 1.0\n",
    "mine-1.0.dist-info/entry_points.txt": "[slidebox]\nmine = mine.hook\n",
    "mine/__init__.py": "",
    "mine/hook.py": "import numpy, slidebox\n\ndef late():\n    from beside import x\n",
    "mine/deep/part.py": "x = 1\n",
    "mine/notes.txt": "",
    "mine/.ipynb_checkpoints/hook.py": "",
    "beside.py": "import further, absent\n",
    "further.py": "import beside\n",
    "unrelated.py": "",
}
CODE = {"mine/__init__.py", "mine/hook.py", "mine/deep/part.py", "beside.py", "further.py"}


def install(folder, monkeypatch, newline="\n"):
    slidebox.load_spec({"window": {"size": [32, 32]}})  # so that the registry never meets it
    for name, text in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, newline=newline)
    monkeypatch.syspath_prepend(folder)
    return code_digest("mine")


@pytest.mark.parametrize("name", [name for name in FILES if "dist-info" not in name])
def test_the_digest_follows_a_plugin_and_what_it_imports(name, tmp_path, monkeypatch):
    before = install(tmp_path, monkeypatch)
    (tmp_path / name).write_text(FILES[name] + "y = 2\n")
    assert (code_digest("mine") != before) == (name in CODE)


def test_the_digest_is_the_same_in_another_place_with_other_line_ends(tmp_path, monkeypatch):
    assert install(tmp_path / "a", monkeypatch) == install(tmp_path / "b", monkeypatch, "\r\n")


def test_the_digest_follows_the_framework(tmp_path):
    def digest():
        program = "from slidebox.sweeps.code import code_digest; print(code_digest('slidebox'))"
        return subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)

    source, caches = Path(slidebox.__file__).parent, shutil.ignore_patterns("__pycache__")
    copy = shutil.copytree(source, tmp_path / "slidebox", ignore=caches)
    assert digest().strip() == code_digest("slidebox")
    with (copy / "training" / "__init__.py").open("a") as file:
        file.write("EDITED = True\n")
    assert digest().strip() != code_digest("slidebox")
