import os
import subprocess
import sys

import pytest
import skimage.data
from PIL import Image

import slidebox
from slidebox.commands import compile as command


def test_after_compile_no_photo_compiles_anything_or_imports_numba(tmp_path):
    def run(*words):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        words = [sys.executable, "-X", "importtime", "-m", "slidebox", *words]
        return subprocess.run(words, env=environment, capture_output=True, text=True, check=True)

    (photos := tmp_path / "photos").mkdir()
    astronaut = Image.fromarray(skimage.data.astronaut())
    astronaut.save(photos / "colour.jpg")
    astronaut.convert("L").save(photos / "grey.png")
    astronaut.convert("RGBA").resize((2600, 1900)).save(photos / "large.png", compress_level=1)
    astronaut.resize((60, 40)).save(photos / "small.tif")

    compiled = run("compile", "face")
    folders = compiled.stdout.splitlines()
    assert "Compiling" in compiled.stderr
    assert folders and all(folder.startswith(str(tmp_path)) for folder in folders)
    found = run("detect", "face", photos, "--threshold", "-3")
    assert "face  score" in found.stdout
    assert "Compiling" not in found.stderr and "numba" not in found.stderr


def test_kernels_that_could_not_be_saved_are_an_error(model, monkeypatch):
    monkeypatch.setattr(command, "files_in_use", {None})
    with pytest.raises(slidebox.SlideboxError, match="Set NUMBA_CACHE_DIR"):
        slidebox.compile_kernels(model)
