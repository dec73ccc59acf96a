import io
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from attrs import evolve
from PIL import Image

import slidebox
from slidebox.boxes import Cuboids
from slidebox.components import figure_text
from slidebox.evaluation import assess, predict
from slidebox.registry import installed
from slidebox.reports import RunResult, scores
from slidebox.reports.run import RESULTS, TRAINING, run_report
from slidebox.support.outputs import OutputFolder

QUICK = {"training.rounds": 0, "training.random_negatives": 200, "scanner.scales": [0.6]}


def subject(quickstart, changes, rename=str):
    spec = slidebox.load_spec(quickstart.folder / "spec.toml", QUICK | changes)
    training, test = (slidebox.read_sources(s, Path()) for s in (spec.data.train, spec.data.test))
    noise = np.random.default_rng(0).integers(256, size=(4, 90, 90), dtype=np.uint8)
    empty = [slidebox.Sample(f"noise-{index}", image) for index, image in enumerate(noise)]
    trained = slidebox.fit(spec, training[:20] + empty, rename("face"))
    test = [evolve(sample, name=rename(sample.name)) for sample in test[:6] + empty]
    protocols = spec.evaluation.protocols
    shown = assess(predict(trained.detector, test, None, "", protocols), protocols)
    return RunResult(spec, trained, shown, {"seconds": {"training": 1}, "measured_on": "test"})


def plots_of(files):
    assert b"could not be made" not in files["report.html"]
    return {Path(name).stem for name in files}


def test_the_default_report_is_one_file_with_no_costly_picture(quickstart):
    page = (quickstart.folder / "report.html").read_text()
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert figure_text(quickstart.metrics["ap"]) in page and "could not be made" not in page
    missed = round((1 - quickstart.metrics["recall"]) * quickstart.metrics["objects"])
    assert f"{missed} of {quickstart.metrics['objects']} objects missed" in page
    saved = {path.stem for path in (quickstart.folder / "plots").iterdir()}
    assert saved >= {"curve-1", "threshold", "scores", "rounds", "features", "weights-against"}
    assert not saved & {"t-sne", "learning-curve", "sliding-window", "pls", "roc"}


def test_a_descriptor_that_cannot_draw_gets_a_default_picture(quickstart):
    @slidebox.grid_descriptor
    def samples(image, cell=4):
        return image[::cell, ::cell]

    with installed().including(samples):
        files = run_report("plugin", subject(quickstart, {"descriptor": "samples"}))
    assert plots_of(files) >= {"features", "weights-for", "weights-against"}
    assert b"for each channel of samples" in files["report.html"]


def test_every_extra_is_drawn_and_names_stay_text(quickstart):
    changes = {
        "report.extras": ["t-sne", "learning-curve", "animation", "components"],
        "reducer": {"name": "pls", "components": 3},
        "classifier": {"name": "rbf-svm"},
        "search.values": {"C": [0.1, 10.0], "gamma": [0.01, "scale"]},
    }
    files = run_report("<u>", subject(quickstart, changes, lambda name: f'"><u>{name}'))
    assert plots_of(files) >= {
        *("t-sne", "learning-curve", "sliding-window", "pls", "pca", "component-3"),
        *("search-1", "search-2", "search-grid"),
    }
    assert b"<u>" not in files["report.html"] and b"&lt;u&gt;composed" in files["report.html"]
    assert Image.open(io.BytesIO(files["plots/sliding-window.gif"])).n_frames > 100
    for name in files:
        if name.endswith(".svg"):
            ElementTree.fromstring(files[name])


def test_windows_get_roc_and_det_but_no_galleries(quickstart):
    files = run_report("", subject(quickstart, {"evaluation.protocols": ["windows"]}))
    assert plots_of(files) >= {"roc", "det-normal", "scores"}
    assert b"Least cost" in files["plots/det-normal.svg"] and b"Misses" not in files["report.html"]


def test_an_unmeasured_run_has_a_report(quickstart):
    run = evolve(subject(quickstart, {"data.validation": 0}), shown=None)
    assert "weights-for" in plots_of(files := run_report("", run))
    assert b"no images to measure it on" in files["report.html"]


def test_scenes_in_3d_skip_the_sections_of_images(quickstart, monkeypatch):
    run = subject(quickstart, {})
    monkeypatch.setattr(type(run.spec.scanner), "geometry", Cuboids())
    skipped = [section.title for section in RESULTS + TRAINING if not section.applies(run)]
    assert {"Detections", "Misses", "What was learned"} <= set(skipped)
    assert not {"Summary", "Curves", "Training"} & set(skipped)


def test_a_picture_that_fails_loses_nothing_else(quickstart, tmp_path, monkeypatch):
    monkeypatch.setattr(scores, "as_svg", lambda axes: 1 / 0)
    slidebox.run(quickstart.folder / "spec.toml", out=tmp_path, overrides=QUICK)
    page = (tmp_path / "report.html").read_text()
    assert "could not be made. ZeroDivisionError" in page and "Weights for the object" in page
    assert slidebox.load(tmp_path / "model.slidebox").label == "face"


def test_old_plots_go_but_the_files_of_the_user_stay(tmp_path):
    OutputFolder(tmp_path).replace({f"plots/{name}": name.encode() for name in "abc"})
    (tmp_path / "plots" / "copy").write_bytes(b"a")
    (tmp_path / "plots" / "b").write_bytes(b"edited")
    OutputFolder(tmp_path).replace({"plots/b": b"new", "plots/c": b"new"})
    left = {path.name: path.read_bytes() for path in (tmp_path / "plots").iterdir()}
    assert left == {"copy": b"a", "b": b"edited", "c": b"new"}


@pytest.mark.parametrize("library", ["matplotlib", "sklearn", "dask"])
def test_detect_does_not_import(library, imported_by_detect):
    assert library not in imported_by_detect and "numpy" in imported_by_detect


@pytest.fixture(scope="module")
def imported_by_detect(quickstart, tmp_path_factory):
    Image.new("L", (50, 50)).save(image := tmp_path_factory.mktemp("detect") / "a.png")
    arguments = (
        "detect",
        quickstart.folder / "model.slidebox",
        image,
        "--draw",
        image.parent / "out",
    )
    command = sys.executable, "-X", "importtime", "-m", "slidebox", *arguments
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return set(re.findall(r"\| +(\w+)", listing))
