"""How much faster two workers do a sweep of 8 runs than one, on this machine and on Dask.

    python experiments/benchmarks/sweep_workers.py [SPEC] [--data DIR] [--repeats N]

It times the whole command, from start to report. It needs two idle cores and the extra `dask`.
"""

import argparse
import csv
import io
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import LocalCluster

from slidebox.sweeps.results import COSTS

SPEC = Path(__file__).parents[1] / "quickstart-sweep.toml"
TARGET = 1.7


@contextmanager
def here(workers: int) -> Iterator[list[str]]:
    yield ["--jobs", str(workers)]


@contextmanager
def on_dask(workers: int) -> Iterator[list[str]]:
    with LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # a health check listens even with no dashboard
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        yield ["--scheduler", cluster.scheduler_address]


def timed_sweep(arguments: list[str]) -> tuple[float, str]:
    """The seconds, and the results without their costs."""
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "slidebox", "sweep", *arguments, "--out", folder]
        started = time.perf_counter()
        done = subprocess.run(command, capture_output=True, text=True)
        seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(done.stderr)
    rows = csv.DictReader(io.StringIO(done.stdout))
    return seconds, str([[row[key] for key in row if key not in COSTS] for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("spec", nargs="?", default=str(SPEC))
    parser.add_argument("--data")
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    arguments = [options.spec, *(["--data", options.data] if options.data else [])]

    tables = {timed_sweep(arguments)[1]}  # not counted: it compiles the kernels
    for name, place in (("local", here), ("Dask", on_dask)):
        seconds: dict[int, list[float]] = {1: [], 2: []}
        for workers in [1, 2] * options.repeats:
            with place(workers) as more:
                took, table = timed_sweep([*arguments, *more])
            seconds[workers].append(took)
            tables.add(table)
        one, two = map(statistics.median, seconds.values())
        print(
            f"{name}: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}x (target {TARGET}x)"
        )
    print("The metrics are the same in every sweep." if len(tables) == 1 else "The metrics DIFFER.")
    sys.exit(len(tables) > 1)


if __name__ == "__main__":
    main()
