import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest
from attrs import evolve
from PIL import Image

import slidebox
from slidebox.support import cluster
from slidebox.sweeps.cluster import run_on_cluster
from slidebox.sweeps.identity import package_versions
from slidebox.sweeps.jobs import Job
from slidebox.sweeps.results import COSTS

# A health check listens at the dashboard's address even with no dashboard.
LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def start_scheduler(bench):
    file = bench.folder / "scheduler.json"
    options = "--port", 0, "--scheduler-file", file
    process = bench.start("dask", "scheduler", *LOOPBACK, *options, plugin=False, **QUIET)
    bench.wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    return process, json.loads(file.read_text())["address"]


def start_worker(bench, address, name, plugin=True):
    options = "--nthreads", 1, "--no-nanny", "--name", name, "--local-directory", bench.folder
    return bench.start("dask", "worker", address, *LOOPBACK, *options, plugin=plugin, **QUIET)


def metrics(rows):
    return [{key: row[key] for key in row if key not in COSTS} for row in rows]


def test_a_cluster_that_loses_a_worker_gives_the_same_metrics(bench):
    _, address = start_scheduler(bench)
    workers = [start_worker(bench, address, name) for name in "ab"]
    moods = ["hangs", "fine", "calm"]
    sweep = bench.sweep(moods, "--scheduler", address)
    run = bench.hanging()
    assert run.ppid() in [worker.pid for worker in workers]
    run.parent().kill()
    messages = sweep.communicate(timeout=200)[1]
    assert sweep.returncode == 0, messages
    bench.wait_for_end(run)

    remote, bench.out = bench.rows(), bench.folder / "local"
    bench.sweep(moods).communicate()
    assert metrics(bench.rows()) == metrics(remote) and float(remote[0]["ap"]) > 0


def test_ctrl_c_ends_the_runs_on_the_workers_and_a_lost_scheduler_is_named(bench):
    scheduler, address = start_scheduler(bench)
    start_worker(bench, address, "a")
    sweep = bench.sweep(["hangs"], "--scheduler", address)
    run = bench.hanging()
    sweep.send_signal(signal.SIGINT)
    assert "Traceback" not in sweep.communicate(timeout=200)[1]
    bench.wait_for_end(run)

    bench.trap.unlink()
    sweep = bench.sweep(["hangs"], "--scheduler", address)
    bench.hanging()
    for process in (scheduler, *psutil.Process(scheduler.pid).children()):
        process.kill()
    messages = sweep.communicate(timeout=200)[1]
    assert f"Lost the Dask scheduler at {address}" in messages and "Traceback" not in messages


def test_a_worker_says_what_it_lacks(bench, quickstart):
    _, address = start_scheduler(bench)
    start_worker(bench, address, "bare", plugin=False)
    spec = slidebox.load_spec(quickstart.folder / "spec.toml")
    tables = slidebox.components.unstructure(spec)
    job = Job("", "", tables, bench.folder, "another fingerprint", package_versions(spec))
    jobs = {
        "no classifier is named 'moody'": evolve(job, spec=tables | {"classifier": "moody"}),
        "There is no .*photos": evolve(job, spec=tables | {"data": {"train": {"path": "photos"}}}),
        "numpy is .* here, but 0.1": evolve(job, packages=job.packages | {"numpy": "0.1"}),
        "The data in .* differs": job,
    }
    outcomes = list(run_on_cluster([evolve(job, key=key) for key, job in jobs.items()], address, 1))
    assert len(outcomes) == len(jobs)
    for outcome in outcomes:
        assert re.match(f"On the worker bare .*{outcome.key}", outcome.error)


def test_a_worker_with_other_code_of_the_same_version_stores_no_run(bench):
    copy = shutil.copytree(bench.folder / "site", bench.folder / "copy")
    with (copy / "moody.py").open("a") as plugin:
        plugin.write("EDITED = True")
    _, address = start_scheduler(bench)
    start_worker(bench, address, "a", plugin="copy")
    bench.sweep(["fine"], "--scheduler", address).communicate(timeout=200)
    assert re.match("On the worker a .*The code of moody differs", bench.rows()[0]["error"])
    assert not list(bench.out.glob("runs/*/run.json"))


def test_detect_finds_the_same_on_a_cluster(bench, quickstart, monkeypatch):
    _, address = start_scheduler(bench)
    start_worker(bench, address, "bare", plugin=False)
    (bench.folder / "client" / "in").mkdir(parents=True)
    monkeypatch.chdir(bench.folder / "client")  # the worker is elsewhere
    spec = slidebox.load_spec(quickstart.folder / "spec.toml")
    for index, sample in enumerate(slidebox.read_sources(spec.data.test, Path())[:11]):
        Image.fromarray(sample.image).save(f"in/{index}.png")

    def search(detector=quickstart.detector, **options):
        return list(slidebox.detect(detector, ["in", "absent.png"], 0.1, **options))

    (*here, _), (*there, absent) = search(draw="here"), search(draw="there", scheduler=address)
    records = [[(s.source, s.found.records()) for s in each] for each in (here, there)]
    assert records[0] == records[1] and any(found for _, found in records[0])
    assert Path("there/10.png").read_bytes() == Path("here/10.png").read_bytes()
    assert re.match("On the worker bare .*absent.png", absent.error)

    bench.sweep(["fine"]).communicate()
    model = bench.out / bench.rows()[0]["folder"] / "model.slidebox"
    messages = bench.start("slidebox", "detect", model, "client/in", "--scheduler", address)
    assert re.search("Error: On the worker bare .*named 'moody'", messages.communicate()[1])


def test_a_wrong_address_or_no_dask_is_a_short_error(monkeypatch):
    def refusal(address):
        with pytest.raises(slidebox.SlideboxError) as error, cluster.connect(address):
            pass
        return str(error.value)

    monkeypatch.setattr(cluster, "PATIENCE", 0.2)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert "Cannot reach" in refusal(f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert "Cannot reach" in refusal("tcp://127.0.0.1:port")
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert "slidebox[dask]" in refusal("tcp://127.0.0.1:port")
