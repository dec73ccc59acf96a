"""One run in a process of its own.

So its peak memory is its own, a crash takes no other run with it, and it can be stopped at any
moment. A job and its outcome are plain values, which reach a worker that lacks the plugins.
"""

import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import Factory, evolve, frozen

# -P keeps a user's own numpy.py or random.py, in the working folder, from being imported.
COMMAND = (sys.executable, "-P", "-m", "slidebox.sweeps.child")


@frozen
class Job:
    key: str
    title: str
    spec: dict[str, Any]
    data: Path
    fingerprint: str
    packages: dict[str, str]
    threads: int = 1


@frozen
class Outcome:
    key: str
    error: str = ""
    metrics: dict[str, Any] = Factory(dict)
    seconds: float | None = None
    peak_bytes: int | None = None
    files: dict[str, bytes] = Factory(dict)


class Processes:
    """Starts jobs, from any number of threads, and can end them all."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running: set[subprocess.Popen[bytes]] = set()
        self._stopped = False

    def run(self, job: Job) -> Outcome:
        with tempfile.TemporaryFile() as messages, tempfile.TemporaryFile() as answer:
            with self._lock:
                if self._stopped:
                    return Outcome(job.key, "The sweep was stopped.")
                # In a process group of its own, so that Ctrl-C reaches only us.
                process = subprocess.Popen(
                    COMMAND,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=answer,
                    stderr=messages,
                    start_new_session=True,
                )
                self._running.add(process)
            with process:
                assert process.stdin
                with suppress(BrokenPipeError):  # it died at once, and its status will say so
                    pickle.dump(job, process.stdin)
                status = process.wait()
            with self._lock:
                self._running.remove(process)
            answer.seek(0)
            messages.seek(0)
            try:
                outcome: Outcome = pickle.load(answer)
            except EOFError, pickle.UnpicklingError:
                outcome = Outcome(job.key, _cause_of_death(status))
            return evolve(outcome, files=outcome.files | {"log.txt": messages.read()})

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in self._running:
                process.kill()


def _cause_of_death(status: int) -> str:
    if status >= 0:
        return f"The run's process ended with status {status}; log.txt has its last words."
    if -status == signal.SIGKILL:
        return "The run's process was killed, perhaps for lack of memory. Try a lower --jobs."
    return f"The run's process crashed: {signal.strsignal(-status)}."
