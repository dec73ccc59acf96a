import os

import numpy as np
import pytest
from attrs import evolve, frozen

import slidebox
from slidebox import Sample
from slidebox.registry import Registry, installed
from slidebox.runs import RunData
from slidebox.sweeps import identity
from slidebox.sweeps.identity import fingerprint, package_versions, run_key

BOX = [[0, 0, 5, 5]]


def of(image, boxes=BOX, **more):
    return fingerprint(RunData("x", [Sample("a", image, boxes, **more)], []), 1)


@pytest.mark.parametrize("wrap", [lambda path: path, str, lambda path: [path, path]])
def test_the_fingerprint_follows_content_not_place_size_or_time(tmp_path, wrap):
    first, second = tmp_path / "a.png", tmp_path / "b.png"
    for path in (first, second):
        path.write_bytes(b"one")
    assert of(wrap(first)) == of(wrap(second))
    second.write_bytes(b"two")
    os.utime(second, ns=(first.stat().st_atime_ns, first.stat().st_mtime_ns))
    assert of(wrap(first)) != of(wrap(second))


def test_the_fingerprint_follows_labels_pixels_and_the_split():
    pixels = np.zeros((9, 9), np.uint8)
    marks = [
        of(pixels),
        of(pixels + 1),
        of(pixels, [[0, 0, 5, 6]]),
        of(pixels, ignored=[True]),
        of(pixels, background=False),
        fingerprint(RunData("x", [], [Sample("a", pixels, BOX)]), 1),
    ]
    assert len(set(marks)) == len(marks) and of(pixels.copy()) == marks[0]


def test_the_key_follows_the_filled_spec_the_data_and_the_versions():
    def key(changes, data="d", **versions):
        spec = slidebox.load_spec({"window": {"size": [64, 128]}}, changes)
        return run_key(spec, data, package_versions(spec) | versions)

    assert key({}) == key({"descriptor.bins": 9})
    assert len({key({}), key({"descriptor.bins": 8}), key({}, "e"), key({}, numpy="0")}) == 4


def test_the_key_follows_a_file_that_a_component_names(tmp_path):
    scanner = {"name": "sliding-box", "focus": {"model": str(tmp_path / "model")}}
    spec, keys = slidebox.load_spec({"window": {"size": [32, 32]}, "scanner": scanner}), set()
    for content in (b"one", b"another"):
        (tmp_path / "model").write_bytes(content)
        keys.add(run_key(spec, "d", {}))
    assert len(keys) == 2


def test_a_component_that_is_not_installed_is_refused(monkeypatch):
    @frozen
    class Local(slidebox.Suppressor):
        name = "local"

        def suppress(self, boxes, scores):
            return boxes, scores

    registry = Registry()
    for entry in installed().entries():
        registry.add(entry.component, entry.package, entry.version)
    registry.add(Local, __name__)
    monkeypatch.setattr(identity, "installed", lambda: registry)
    spec = slidebox.load_spec({"window": {"size": [64, 128]}})
    with pytest.raises(slidebox.SlideboxError, match="'local' is registered in this process only"):
        package_versions(evolve(spec, suppressor=Local()))
