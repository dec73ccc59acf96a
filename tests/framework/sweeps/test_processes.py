import signal

import pytest


def test_runs_that_fail_are_recorded_and_each_has_its_own_peak(bench):
    sweep = bench.sweep(["raises", "dies", "greedy", "=fine"], "--jobs", 2)
    printed, messages = sweep.communicate()
    raised, died, greedy, fine = rows = bench.rows()

    assert sweep.returncode == 1
    assert "2 of the 4 runs failed" in messages and "Traceback" not in messages
    assert printed == (bench.out / "results.csv").read_text()
    assert [row["status"] for row in rows] == ["failed", "failed", "done", "done"]
    assert raised["error"] == "RuntimeError: <b>no</b>" and raised["ap"] == ""
    assert "Traceback" in (bench.out / raised["folder"] / "log.txt").read_text()
    assert "killed" in died["error"]
    assert float(greedy["peak_memory_mb"]) > float(fine["peak_memory_mb"]) + 250
    assert fine["classifier.mood"] == "'=fine"
    page = (bench.out / "report.html").read_text()
    assert "&lt;b&gt;no" in page and "<b>no" not in page and "could not be made" not in page


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_leaves_no_process_and_resumes(bench, blow):
    sweep = bench.sweep(["fine", "hangs"], "--jobs", 1)
    run = bench.hanging()
    bench.wait_until(lambda: list(bench.out.glob("runs/*/run.json")))
    sweep.send_signal(blow)
    assert "Traceback" not in sweep.communicate(timeout=200)[1]
    assert sweep.returncode != 0
    bench.wait_for_end(run)

    assert "Runs to do: 1. Finished before: 1." in bench.sweep(["fine", "hangs"]).communicate()[1]
    assert [row["status"] for row in bench.rows()] == ["done", "done"]


def test_no_read_is_pending_on_the_stdin_of_a_run(bench):
    messages = bench.sweep(["listens"]).communicate()[1]
    assert bench.rows()[0]["status"] == "done", messages


def test_an_edited_plugin_is_run_again_and_the_earlier_run_is_kept(bench):
    def sweep():
        messages = bench.sweep(["fine"]).communicate()[1]
        return "Runs to do: 1" in messages, bench.rows()[0]

    _, before = sweep()
    assert sweep() == (False, before)
    files = {path: path.read_bytes() for path in bench.out.glob("runs/*/*.*")}
    plugin = bench.folder / "site" / "moody.py"
    plugin.write_text(plugin.read_text().replace("Scorer(weights,", "Scorer(-weights,"))
    ran, after = sweep()
    assert ran and float(after["ap"]) < float(before["ap"])
    assert files and all(path.read_bytes() == content for path, content in files.items())
