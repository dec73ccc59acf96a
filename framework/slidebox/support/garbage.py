"""Sparing Python's search for cycles where it would find few."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def no_collection() -> Iterator[None]:
    """For work that makes many small objects and few large ones: imports, compiling, parsing."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@contextmanager
def starting_up() -> Iterator[None]:
    """For a command's imports: what exists at the end is never searched again."""
    with no_collection():
        yield
        gc.freeze()
