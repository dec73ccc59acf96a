"""Jobs on this machine's cores."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed

from attrs import evolve

from slidebox.sweeps.jobs import Job, Outcome, Processes


def run_here(jobs: Sequence[Job], cores: int) -> Generator[Outcome]:
    """Outcomes as they come. Whole runs share out better than their parts, so each gets a core."""
    workers, processes = min(cores, len(jobs)), Processes()
    pool = ThreadPoolExecutor(workers)
    try:
        shared_out = (evolve(job, threads=cores // workers) for job in jobs)
        for future in as_completed(pool.submit(processes.run, job) for job in shared_out):
            yield future.result()
    finally:
        processes.stop()
        pool.shutdown(cancel_futures=True)
