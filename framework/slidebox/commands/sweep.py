"""`slidebox sweep`: a spec with many values in, a run for each and a table of them out."""

import itertools
import os
from collections.abc import Generator, Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from attrs import frozen

from slidebox.runs import read_data
from slidebox.specs.files import Overrides, SpecLike, data_folder, spec_title
from slidebox.support.escaping import printable
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import thread_count
from slidebox.support.progress import log, track
from slidebox.sweeps import store
from slidebox.sweeps.cluster import run_on_cluster
from slidebox.sweeps.code import code_digest
from slidebox.sweeps.identity import fingerprint, package_versions, run_key
from slidebox.sweeps.jobs import Job, Outcome
from slidebox.sweeps.local import run_here
from slidebox.sweeps.plan import Plan, plan_sweep
from slidebox.sweeps.report import sweep_report
from slidebox.sweeps.results import Result, csv_text, table_rows
from slidebox.tables import unstructure


@frozen
class Sweep:
    """What a sweep made. `rows` is the content of results.csv, a row for each run."""

    rows: list[dict[str, Any]]
    folder: Path
    reused: int
    """How many of the rows are of runs that had finished before."""

    @property
    def failures(self) -> list[dict[str, Any]]:
        return [row for row in self.rows if row["error"]]


def sweep(
    spec: SpecLike,
    data: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    overrides: Overrides = (),
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Sweep:
    """Do every run that a spec's `[sweep]` lists and that `out` does not hold yet.

    A run that fails is recorded, and the rest go on.

    Parameters
    ----------
    spec, data, out, overrides
        As for `run`.
    jobs
        The cores to use here or, on a cluster, the threads of each run.
    scheduler
        The address of a Dask cluster.

    Returns
    -------
    Sweep
        The `rows` of results.csv, the `failures` among them, and the `folder`.

    Examples
    --------
    >>> done = slidebox.sweep({"extends": "spec.toml", "sweep": {"values": {"classifier.C": [1]}}})
    >>> [(row["classifier.C"], row["status"]) for row in done.rows]
    [(1, 'done')]
    """
    plan, title = plan_sweep(spec, overrides), spec_title(spec, "sweep")
    planned = _jobs(plan, data_folder(spec, data).absolute(), thread_count(jobs))
    folder = OutputFolder(Path(out) if out else Path("runs", title))
    folder.claim(["results.csv", "report.html"])

    distinct: dict[str, Job] = {}  # a change to the value that the base has already is the base
    for job in itertools.chain(*planned):
        distinct.setdefault(job.key, job)
    outcomes = {key: done for key in distinct if (done := store.finished(folder.path, key))}
    reused = sum(job.key in outcomes for job in itertools.chain(*planned))
    waiting = [job for job in distinct.values() if job.key not in outcomes]
    for job in waiting:
        store.claim(folder.path, job.key)
    log.info("Runs to do: %d. Finished before: %d.", len(waiting), len(outcomes))

    with closing(_perform(waiting, jobs, scheduler)) as coming:
        for count, outcome in enumerate(track(coming, "Sweeping", len(waiting)), 1):
            job = distinct[outcome.key]
            outcomes[job.key] = store.keep(folder.path, job, outcome)
            _announce(f"[{count}/{len(waiting)}] {job.title}", outcome)

    pairs = zip(plan.settings, planned, strict=True)
    results = [Result(setting, [outcomes[job.key] for job in each]) for setting, each in pairs]
    rows = table_rows(results)
    table = csv_text(rows).encode(errors="replace")
    folder.replace({"results.csv": table} | sweep_report(title, plan, results, folder.path))
    log.info("Wrote results.csv and %s", folder.path / "report.html")
    return Sweep(rows, folder.path, reused)


def _jobs(plan: Plan, data: Path, threads: int) -> list[list[Job]]:
    """For each setting, a job for each seed."""
    fingerprints: dict[str, str] = {}
    planned, code = [], cache(code_digest)  # for this sweep only: the next must see an edit
    for setting in plan.settings:
        first = setting.specs[0]
        packages, sources = package_versions(first, code), repr(unstructure(first.data))
        if sources not in fingerprints:
            fingerprints[sources] = fingerprint(read_data(first, data), threads)
        mark = fingerprints[sources]
        planned.append(
            [
                Job(
                    run_key(spec, mark, packages),
                    f"{setting.name}, seed {spec.seed}",
                    unstructure(spec),
                    data,
                    mark,
                    packages,
                )
                for spec in setting.specs
            ]
        )
    return planned


def _perform(waiting: Sequence[Job], jobs: int | None, scheduler: str | None) -> Generator[Outcome]:
    if waiting and scheduler:
        yield from run_on_cluster(waiting, scheduler, jobs or 1)
    elif waiting:
        yield from run_here(waiting, thread_count(jobs))


def _announce(subject: str, outcome: Outcome) -> None:
    if outcome.error:
        log.warning("%s failed: %s", printable(subject), outcome.error)
        return
    name, figure = next(iter(outcome.metrics.items()))
    measured = f"{name} {figure:.4f}, " if isinstance(figure, float) else ""
    log.info("%s: %s%.0f s", printable(subject), measured, outcome.seconds)
