"""Jobs on a Dask cluster. Their files come back over the connection, so no disk is shared."""

import os
import secrets
from collections.abc import Generator, Sequence
from contextlib import suppress
from pathlib import Path

from attrs import evolve

from slidebox.support.cluster import LOST, connect, from_worker
from slidebox.sweeps.jobs import Job, Outcome, Processes

_processes: dict[str, Processes] = {}
"""On a worker, those of each sweep."""


def run_on_cluster(jobs: Sequence[Job], address: str, threads: int) -> Generator[Outcome]:
    """Outcomes as they come. Dask gives the jobs of a worker that dies to another."""
    with connect(address) as client:
        from distributed import KilledWorker, as_completed

        sweep = secrets.token_hex(4)
        keys = {f"run-{job.key}-{sweep}": job.key for job in jobs}
        sized = [evolve(job, threads=threads) for job in jobs]
        coming = as_completed(client.map(_run, sized, key=list(keys), sweep=sweep), client.loop)
        try:
            for future in coming:
                try:
                    yield future.result()
                except KilledWorker:
                    yield Outcome(keys[future.key], LOST)
                future.release()
        finally:
            # Dask can only forget a task that has begun; it cannot end it.
            if not coming.is_empty() and client.status == "running":
                with suppress(OSError):
                    client.run(_stop, sweep, on_error="ignore")


def _run(job: Job, sweep: str) -> Outcome:
    if not job.data.is_dir() and (own := os.environ.get("SLIDEBOX_DATA")):
        job = evolve(job, data=Path(own))
    outcome = _processes.setdefault(sweep, Processes()).run(job)
    return evolve(outcome, error=outcome.error and from_worker(outcome.error))


def _stop(sweep: str) -> None:
    _processes.setdefault(sweep, Processes()).stop()
