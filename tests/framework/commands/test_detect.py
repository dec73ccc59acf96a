import csv
import io
import json
import subprocess
import sys

import pytest
from PIL import Image
from pycocotools.coco import COCO

from toys import scene


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(["10.PNG", "2 é.png", "sub/10.PNG"]):
        (path := tmp_path / "in" / name).parent.mkdir(exist_ok=True)
        Image.fromarray(scene(100 + seed).image).save(path)
    (tmp_path / "in" / "._2 é.png").write_bytes(b"metadata")
    return tmp_path / "in"


def test_a_folder_as_jsonl(cli, detector, model, folder):
    status, out, errors = cli("detect", model, folder, "--format", "jsonl")
    assert status == 0 and "Error" not in errors
    paths = [folder / name for name in ("2 é.png", "10.PNG", "sub/10.PNG")]
    expected = [{"source": str(p), "detections": detector.detect(p).records()} for p in paths]
    assert [json.loads(line) for line in out.splitlines()] == expected


def test_a_broken_image_fails_the_status_but_not_the_rest(cli, model, folder):
    (folder / "3.jpg").write_bytes(b"")
    status, out, errors = cli("detect", model, folder)
    assert status == 1 and "3.jpg" in errors and out.count("1 found") == 3


def test_a_formula_stays_text_in_csv(cli, model, folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "10.PNG").rename("=A1.png")
    (row,) = csv.DictReader(io.StringIO(cli("detect", model, "=A1.png", "--format", "csv")[1]))
    assert (row["source"], row["label"]) == ("'=A1.png", "target")


def test_coco_output_opens_in_pycocotools(cli, detector, model, folder, tmp_path):
    (tmp_path / "out.json").write_text(cli("detect", model, folder, "--format", "coco")[1])
    x, y, width, height = COCO(tmp_path / "out.json").anns[1]["bbox"]
    expected = detector.detect(folder / "2 é.png").boxes[0]
    assert [x, y, x + width, y + height] == pytest.approx(expected, abs=0.02)


def test_drawings_get_names_of_their_own_and_replace_no_input(cli, model, folder, tmp_path):
    for _ in range(2):
        assert cli("detect", model, folder, "--draw", tmp_path / "out")[0] == 0
    assert len(list((tmp_path / "out").glob("[!.]*"))) == 3
    before = (folder / "10.PNG").read_bytes()
    assert cli("detect", model, folder / "10.PNG", "--draw", folder)[0] == 1
    assert (folder / "10.PNG").read_bytes() == before


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", {"numpy", "numba", "pydantic"}),
        ("detect", {"sklearn", "matplotlib", "dask", "numba", "scipy", "numpy.random"}),
    ],
)
def test_commands_import_only_what_they_need(model, folder, command, unwanted):
    arguments = [sys.executable, "-X", "importtime", "-m", "slidebox", command, model, folder]
    subprocess.run(arguments, capture_output=True, check=True)  # compiles, if no test has yet
    errors = subprocess.run(arguments, capture_output=True, text=True, check=True).stderr
    imported = {line.rpartition("|")[2].strip() for line in errors.splitlines()}
    assert "typer" in imported and not imported & unwanted
