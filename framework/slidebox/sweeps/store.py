"""Finished runs, each in a folder named by its key."""

import json
from pathlib import Path

from attrs import evolve

from slidebox.runs import OUTPUTS
from slidebox.support.outputs import OutputFolder, digest
from slidebox.sweeps.jobs import Job, Outcome

RECORD = "run.json"


def run_folder(key: str) -> str:
    return f"runs/{key}"


def finished(sweep: Path, key: str) -> Outcome | None:
    """The run's outcome, if all its files are there as they were written."""
    folder = sweep / run_folder(key)
    try:
        record = json.loads((folder / RECORD).read_bytes())
        digests = {name: digest((folder / name).read_bytes()) for name in OUTPUTS}
        if (record["key"], record["sha256"]) == (key, digests):
            metrics = json.loads((folder / "metrics.json").read_bytes())
            return Outcome(key, "", metrics, record["seconds"], record["peak_bytes"])
    except OSError, ValueError, KeyError, TypeError:
        pass
    return None


def claim(sweep: Path, key: str) -> None:
    if (folder := sweep / run_folder(key)).exists():
        OutputFolder(folder).claim([*OUTPUTS, RECORD, "log.txt"])


def keep(sweep: Path, job: Job, outcome: Outcome) -> Outcome:
    """Write the run's files, and let go of them. A failed run leaves only its log."""
    files = dict(outcome.files)
    if not outcome.error:
        record = {
            "key": job.key,
            "data": job.fingerprint,
            "packages": job.packages,
            "seconds": outcome.seconds,
            "peak_bytes": outcome.peak_bytes,
            "sha256": {name: digest(files[name]) for name in OUTPUTS},
        }
        files[RECORD] = (json.dumps(record, indent=2) + "\n").encode()
    OutputFolder(sweep / run_folder(job.key)).replace(files)
    return evolve(outcome, files={})
