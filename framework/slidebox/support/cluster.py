"""A connection to a Dask cluster, whose failures are put in a user's words."""

import logging
import socket
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any

from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log

LOST = "Each worker that took it died."
PATIENCE = 10
"""Seconds to wait for a scheduler; Dask's own 30 are long for a mistyped address."""


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of a cluster that has our version of slidebox everywhere."""
    try:
        from distributed import Client
    except ImportError:
        raise SlideboxError("A scheduler needs Dask: pip install 'slidebox[dask]'.") from None

    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise SlideboxError(
            f"Cannot reach a Dask scheduler at {address}: {str(error).rstrip('.')}. "
            "`dask scheduler` starts one, and prints its address."
        ) from None
    with _without_tracebacks(), client:
        try:
            _check_installed(client)
            yield client
        except CancelledError, OSError:
            if client.status == "running" and not client.scheduler_comm.closed():
                raise
            raise SlideboxError(f"Lost the Dask scheduler at {address}.") from None


@contextmanager
def _without_tracebacks() -> Iterator[None]:
    """Dask's client logs one for each try at reaching a scheduler that has gone."""

    def is_plain(record: logging.LogRecord) -> bool:
        return not record.exc_info

    (logger := logging.getLogger("distributed.client")).addFilter(is_plain)
    try:
        yield
    finally:
        logger.removeFilter(is_plain)


def _check_installed(client: Any) -> None:
    """Asked through the standard library, since a function of ours would not even unpickle."""
    found = client.run(version, "slidebox", on_error="return")
    if not found:
        log.warning("The cluster has no worker yet; waiting. `dask worker ADDRESS` starts one.")
    found = {f"worker {name}": theirs for name, theirs in found.items()}
    try:
        found["scheduler"] = client.run_on_scheduler(version, "slidebox")
    except ImportError as error:
        found["scheduler"] = error
    for name, theirs in found.items():
        if isinstance(theirs, OSError):  # it has just left
            continue
        if theirs != (ours := version("slidebox")):
            has = f"slidebox {theirs}" if isinstance(theirs, str) else "no slidebox"
            raise SlideboxError(f"The Dask {name} has {has}. Install slidebox {ours} there.")


def from_worker(message: str) -> str:
    """Called on a worker, to say which one."""
    from distributed import get_worker

    return f"On the worker {get_worker().name} ({socket.gethostname()}): {message}"
