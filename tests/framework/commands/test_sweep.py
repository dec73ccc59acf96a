import json
import re
import shutil
import statistics
from pathlib import Path

import pytest

import slidebox
from slidebox.reports.plots import COLOURS
from slidebox.sweeps.plan import plan_sweep

SPEC = Path(__file__).parents[3] / "experiments" / "quickstart-sweep.toml"
SMALL = {
    "training.rounds": 0,
    "training.random_negatives": 200,
    "scanner.scales": [0.6],
    "sweep.mode": "one-at-a-time",
    "sweep.values": {"descriptor.bins": [9]},
    "sweep.variants": {"<i>$x^$ ../y": {"descriptor.bins": 6}},
}


def sweep(out, **changes):
    return slidebox.sweep(SPEC, out=out, overrides=SMALL | changes)


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    return sweep(tmp_path_factory.mktemp("sweep"))


@pytest.fixture
def copy(swept, tmp_path):
    return shutil.copytree(swept.folder, tmp_path / "moved")


def test_the_shipped_sweep_has_eight_runs():
    assert sum(len(setting.specs) for setting in plan_sweep(SPEC).settings) == 8


def test_a_row_equals_the_plain_run_of_its_spec(swept, tmp_path):
    row = swept.rows[3]
    assert (row["descriptor.bins"], row["seed"], row["status"]) == (6, 1, "done")
    alone = slidebox.run(swept.folder / row["folder"] / "spec.toml", out=tmp_path)
    assert row["ap"] == alone.metrics["ap"] != swept.rows[2]["ap"]
    assert row["validation_ap"] == alone.metrics["validation"]["ap"]
    for name in ("model.slidebox", "detections.jsonl"):
        assert (tmp_path / name).read_bytes() == (swept.folder / row["folder"] / name).read_bytes()


def test_a_change_to_the_base_value_is_not_run_again(swept):
    assert len(swept.rows) == 6 and len(list((swept.folder / "runs").iterdir())) == 4


def test_the_report_gives_mean_and_spread_and_keeps_names_as_text(swept):
    page, figures = (swept.folder / "report.html").read_text(), [r["ap"] for r in swept.rows[:2]]
    assert f"{statistics.mean(figures):.4f} <small>± {statistics.stdev(figures):.4f}" in page
    assert "<i>" not in page and "could not be made" not in page
    for name in ("ranking.svg", "curves-1.svg"):
        assert "&lt;i&gt;$x^$ ../y" in (swept.folder / "plots" / name).read_text()


def test_the_report_gives_an_interval_over_the_images_and_names_the_base(swept):
    for row in swept.rows:
        assert row["ap_low"] < row["ap"] < row["ap_high"]
    assert swept.rows[0]["setting"] == "hog + linear-svm (base)"
    assert "95% interval" in (swept.folder / "report.html").read_text()


def test_a_setting_is_named_and_has_one_colour_in_every_plot(swept):
    plots = {path.stem: path.read_text() for path in (swept.folder / "plots").glob("*.svg")}
    for colour, name in zip(COLOURS, ("(base)", "../y", "bins = 9"), strict=False):
        assert re.search(f"fill: {colour}[^<]*{re.escape(name)}<", plots["time"])
        legend = plots["curves-1"].partition('id="legend_1"')[2].partition(name)[0]
        assert re.findall(r"stroke: (#\w+)", legend)[-1] == colour


def test_finished_runs_are_reused_wherever_they_are_moved(swept, copy):
    again = sweep(copy)
    assert (again.reused, again.rows) == (6, swept.rows)


def test_a_run_that_lost_a_file_is_done_again(swept, copy):
    (model := copy / swept.rows[2]["folder"] / "model.slidebox").unlink()
    assert sweep(copy).reused == 5 and model.exists()


def test_a_smaller_sweep_leaves_no_row_or_plot_of_the_larger(copy):
    assert (copy / "plots" / "time.svg").exists()
    again = sweep(copy, **{"sweep.variants": {}, "sweep.values": {}})
    assert len(again.rows) == again.reused == 2
    assert not (copy / "plots" / "time.svg").exists()


@pytest.mark.parametrize("edited", ["results.csv", "{folder}/metrics.json"])
def test_an_edited_file_is_neither_trusted_nor_replaced(swept, copy, edited):
    (path := copy / edited.format(**swept.rows[0])).write_text(text := json.dumps({"ap": 1}))
    with pytest.raises(slidebox.SlideboxError, match="is in the way"):
        sweep(copy)
    assert path.read_text() == text


def test_missing_data_for_the_last_run_stops_the_first(tmp_path):
    with pytest.raises(slidebox.SlideboxError, match=r"There is no .*absent"):
        sweep(tmp_path / "out", **{"sweep.variants": {"b": {"data.test": [{"path": "absent"}]}}})
    assert not (tmp_path / "out").exists()
