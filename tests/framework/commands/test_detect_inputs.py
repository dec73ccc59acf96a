import json
import os
import subprocess
import sys

import numpy as np
import pytest
import tifffile
from attrs import evolve
from PIL import Image

import slidebox
from slidebox import Ensemble, iou
from slidebox.images import list_images
from toys import scene

BOXES = [(10 + 8 * number, 20, 46 + 8 * number, 56) for number in range(6)]
FRAMES = [scene(100, [box], (112, 96)).image for box in BOXES]


def save(path, pixels=FRAMES[0]):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


@pytest.mark.parametrize("name", ["a.tif", "a.gif", "a.png", "a.webp"])
def test_pages_are_frames(cli, model, tmp_path, name):
    first, *others = map(Image.fromarray, FRAMES)
    first.save(path := tmp_path / name, save_all=True, append_images=others, lossless=True)
    still = save(tmp_path / "a-page0.png")
    arguments = path, path, still, "--format", "jsonl", "--draw", tmp_path / "out"
    status, out, _ = cli("detect", model, *arguments)
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 0
    assert [line["source"] for line in lines] == [f"{path}#{n}" for n in range(6)] * 2 + [
        str(still)
    ]
    found = np.array([line["detections"][0]["box"] for line in lines[:6]])
    assert iou(found, np.array(BOXES, float)).diagonal().min() > 0.7
    assert len(list_images(tmp_path / "out")) == 13


@pytest.mark.parametrize("name", ["a.tif", "a.gif"])
def test_a_stack_that_is_cut_short_is_an_error(detector, tmp_path, name):
    first, *others = map(Image.fromarray, FRAMES)
    first.save(path := tmp_path / name, save_all=True, append_images=others)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    *searched, last = slidebox.detect(detector, path, jobs=2)
    assert name in last.error and {len(one.found) for one in searched} == {1}


@pytest.mark.parametrize("options", [{}, {"imagej": True, "truncate": True}])
def test_a_stack_that_lost_its_index_is_an_error(detector, tmp_path, options):
    tifffile.imwrite(path := tmp_path / "a.tif", np.stack(FRAMES), **options)
    if not options:  # the index comes last
        path.write_bytes(path.read_bytes()[: 3 * FRAMES[0].size])
    assert "a.tif" in list(slidebox.detect(detector, path))[-1].error


def test_a_bad_page_does_not_stop_the_rest(detector, tmp_path):
    stack = np.stack(FRAMES) / 255
    stack[2, 5, 5] = np.nan
    tifffile.imwrite(path := tmp_path / "a.tif", stack)
    errors = [searched.error for searched in slidebox.detect(detector, path)]
    assert len(errors) == 6 and "a.tif#2" in errors.pop(2) and not any(errors)


def test_linked_folders_are_listed_once_and_loops_end(tmp_path):
    root = tmp_path / "in"
    for name in ("in/real/1.png", "elsewhere/2.png", "neighbour/3.png"):
        save(tmp_path / name)
    links = {"in/alias": "in/real", "in/linked": "elsewhere", "in/up": ".", "in/self": "in/self"}
    for link, target in (links | {"elsewhere/back": "in"}).items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert list_images(root) == [root / "linked/2.png", root / "real/1.png"]


def test_what_cannot_be_searched_is_named(cli, model, tmp_path, monkeypatch):
    save(tmp_path / "good.png")
    save(tmp_path / "locked" / "a.png")
    (tmp_path / "loop.png").symlink_to("loop.png")
    for name in ("scan.dcm", "photo.HEIC", "clip.ts", "clip.3gp", "good.txt"):
        (tmp_path / name).write_bytes(b"?")

    def scandir(path, real=os.scandir):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return real(path)

    monkeypatch.setattr(os, "scandir", scandir)
    status, out, errors = cli("detect", model, tmp_path, "--draw", tmp_path / "out")
    assert status == 1 and "good.png: 1 found" in out and "good.txt" not in errors
    for name in ("scan.dcm", "photo.HEIC", "clip.ts", "clip.3gp", "loop.png", "locked"):
        assert name in errors


@pytest.mark.parametrize(("layout", "shown"), [("table", r"\u732b.png"), ("csv", "猫.png")])
def test_a_name_that_the_console_cannot_show(model, tmp_path, layout, shown):
    command = "-m", "slidebox", "detect", model, save(tmp_path / "猫.png"), "--format", layout
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    done = subprocess.run([sys.executable, *command], env=environment, capture_output=True)
    assert done.returncode == 0 and shown in done.stdout.decode()


def test_coco_categories_are_the_models(cli, detector, tmp_path):
    never = evolve(detector, label="cat", threshold=1e6)
    Ensemble.of([never, evolve(detector, label="dog")]).save(model := tmp_path / "two.slidebox")
    coco = json.loads(cli("detect", model, save(tmp_path / "a.png"), "--format", "coco")[1])
    assert coco["categories"] == [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}]
    assert [one["category_id"] for one in coco["annotations"]] == [2]
