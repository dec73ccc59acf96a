"""Machine code on disk, which is used only if it is whole and of the present source."""

import hashlib
import pickle
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

from slidebox.kernels.dependencies import checksum
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import digest, write_whole

CHECKSUM_BYTES = hashlib.sha256().digest_size


class KernelCache(FunctionCache):  # type: ignore[misc]  # Numba has no types
    """Numba's cache, in its usual folders, with other files.

    Numba writes an index and then the code, so a full disk leaves a new index that points to old
    code. Here one file holds a signature's code and all that vouches for it.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file = _Files(function, Path(self.cache_path), self._impl.filename_base)

    def load_overload(self, signature: Any, context: Any) -> Any:
        with suppress(OSError, ImportError, AttributeError):  # no file, or a type in it has moved
            return super().load_overload(signature, context)
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError, SlideboxError):  # the next process will compile it again
            super().save_overload(signature, compiled)


class _Files:
    """One for each signature and processor: a checksum, and then the pickled code."""

    def __init__(self, function: Callable[..., Any], folder: Path, stem: str) -> None:
        self._function, self._folder, self._stem = function, folder, stem

    def load(self, key: Any) -> Any:
        content = self._path(key).read_bytes()
        stated, pickled = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
        if stated != self._checksum(pickled):
            return None
        stored_key, code = pickle.loads(pickled)
        return code if stored_key == key else None

    def save(self, key: Any, code: Any) -> None:
        pickled = dumps((key, code))
        write_whole({self._path(key): self._checksum(pickled) + pickled})

    def flush(self) -> None:
        """Numba calls this before it recompiles. The checksums already tell what is stale."""

    def _checksum(self, pickled: bytes) -> bytes:
        # At a call, not at import: that keeps start-up quick, and by then all names are bound.
        return hashlib.sha256(checksum(self._function) + pickled).digest()

    def _path(self, key: Any) -> Path:
        return self._folder / f"{self._stem}.{digest(repr(key).encode())[:12]}.nbc"
