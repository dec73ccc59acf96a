"""The program that does one job: it comes on standard input, and its outcome leaves on output."""

import logging
import os
import pickle
import re
import sys
import threading
import time
from pathlib import Path

from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log
from slidebox.sweeps.jobs import Job, Outcome


def main() -> None:
    job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_parent, args=[_take_stdin()], daemon=True).start()
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)  # whatever a plugin prints goes to the log
        log.addHandler(logging.StreamHandler())
        log.setLevel(logging.INFO)
        try:
            outcome = _perform(job)
        except SlideboxError as error:
            log.error("Error: %s", error)
            outcome = Outcome(job.key, str(error))
        except Exception as error:  # a plugin can raise anything
            log.exception("The run failed.")
            outcome = Outcome(job.key, f"{type(error).__name__}: {error}")
        pickle.dump(outcome, answer)


def _take_stdin() -> int:
    """Move the parent's pipe to a descriptor that no library knows, and leave stdin empty.

    On Windows, loading NumPy's or SciPy's libraries inspects stdin, and waits for any read of it
    to end (numpy/numpy#24290).
    """
    pipe, empty = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    return pipe


def _end_with_parent(pipe: int) -> None:
    """The pipe closes when the parent dies, however it dies."""
    os.read(pipe, 1)
    os._exit(1)


def _perform(job: Job) -> Outcome:
    # Imported here, where a failure is an outcome, and where standard output is safe.
    from slidebox.runs import perform, read_data
    from slidebox.specs.files import load_spec
    from slidebox.sweeps.identity import fingerprint, require_versions

    started, spec = time.perf_counter(), load_spec(job.spec)
    require_versions(spec, job.packages)
    images = read_data(spec, job.data)
    if fingerprint(images, job.threads) != job.fingerprint:
        raise SlideboxError(f"The data in {job.data} differs from what the sweep started with.")
    _, metrics, files = perform(job.title, spec, images, job.threads, resample=True)
    require_versions(spec, job.packages)  # modules load late, and may have been edited meanwhile
    return Outcome(job.key, "", metrics, time.perf_counter() - started, _peak_bytes(), files)


def _peak_bytes() -> int | None:
    if sys.platform == "win32":
        return None
    if sys.platform == "linux":  # where getrusage would start from the parent's peak
        peak = re.search(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())
        return 1024 * int(peak[1]) if peak else None
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    main()
