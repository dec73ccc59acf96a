"""Machine code on disk, which is used only if it is whole and of the present source."""

import hashlib
import inspect
import os
import pickle
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any

from slidebox.kernels.dependencies import checksum, variant
from slidebox.kernels.linker import MachineCode
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import digest, require_writable, write_whole
from slidebox.support.progress import log

CHECKSUM_BYTES = hashlib.sha256().digest_size

files_in_use: set[Path | None] = set()
"""By this process. None stands for those that it could not write."""


class CacheFile:
    """Of one kernel, for one processor and such arguments: a checksum, then the pickled code."""

    _explained = False

    def __init__(self, function: Callable[..., Any], types: Hashable) -> None:
        source = Path(inspect.getfile(function)).absolute()
        name = f"{source.stem}.{function.__name__.strip('<>')}.{variant(function, types)}.kernel"
        self._paths = [folder / name for folder in _folders(source)]
        self._dependencies = checksum(function, types)

    def read(self) -> MachineCode | None:
        for path in self._paths:
            with suppress(OSError):
                content = path.read_bytes()
                stated, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
                if stated == self._checksum(pickled):
                    files_in_use.add(path)
                    return MachineCode(*pickle.loads(pickled))
        return None

    def write(self, code: MachineCode) -> None:
        """If no folder takes it, the next process will compile it again."""
        with suppress(SlideboxError, pickle.PicklingError, AttributeError):  # or a local class
            if path := self._writable():
                pickled = pickle.dumps(tuple(code))
                write_whole({path: self._checksum(pickled) + pickled})
                files_in_use.add(path)
                return
        files_in_use.add(None)

    def explain_wait(self) -> None:
        """Once in a process."""
        if not CacheFile._explained:
            CacheFile._explained = True
            outlook = "Later runs reuse them."
            if not self._writable():
                outlook = "To keep them, set NUMBA_CACHE_DIR to a writable folder."
            log.info("Compiling kernels for this processor. %s", outlook)

    def _writable(self) -> Path | None:
        for path in self._paths:
            with suppress(SlideboxError):
                require_writable(path.parent)
                return path
        return None

    def _checksum(self, pickled: bytes) -> bytes:
        return hashlib.sha256(self._dependencies + pickled).digest()


def _folders(source: Path) -> list[Path]:
    """Beside the source or in NUMBA_CACHE_DIR, which may be read-only; then the user's own."""
    own = f"{source.parent.name}-{digest(os.fsencode(source.parent))[:12]}"
    folders = [source.with_name("__pycache__")] if source.is_file() else []  # not from a prompt
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        folders = [Path(chosen, own)]
    with suppress(RuntimeError):  # a container's user may have no home
        caches = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
        folders.append(Path(caches, "slidebox", own))
    return folders
