"""Writing files so that a crash leaves the earlier ones whole, and only ours are replaced."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryFile
from typing import BinaryIO

from slidebox.support.errors import SlideboxError
from slidebox.support.progress import log

LEDGER, PLOTS = ".slidebox-written", "plots"


def write_whole(files: Mapping[Path, bytes]) -> None:
    """Replace the files only once every one of them is on the disk."""
    drafts = {path: _draft_of(path) for path in files}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("xb") as draft:
                draft.write(content)
                draft.flush()
                os.fsync(draft.fileno())
        for path in files:
            drafts[path].replace(path)
    except OSError as error:
        raise SlideboxError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        for leftover in drafts.values():
            if leftover.exists():
                leftover.unlink()


def require_writable(folder: Path) -> None:
    """Refuse now a folder that could not take the result of long work."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise SlideboxError(f"Cannot write to the folder {folder}: {error.strerror}.") from None


def _draft_of(path: Path) -> Path:
    return path.with_name(f".slidebox-{os.urandom(8).hex()}.partial")


def refuse_to_replace(path: Path) -> SlideboxError:
    return SlideboxError(
        f"{path} is in the way: slidebox did not write it, or it was edited since. "
        "Move it, or write somewhere else."
    )


class OutputFolder:
    """A folder with a ledger of what we wrote there, by content, to tell it from users' files."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._ledger = path / LEDGER
        require_writable(path)
        self._ledger.touch()
        self._ours = set(self._ledger.read_text("ascii", errors="replace").split())

    def is_free(self, name: str) -> bool:
        """Whether writing this name would replace nothing but a file of ours."""
        path = self.path / name
        return not path.exists() or (path.is_file() and file_digest(path) in self._ours)

    def claim(self, names: Iterable[str]) -> None:
        """Refuse if writing these names would replace a file that is not ours."""
        for name in names:
            if not self.is_free(name):
                raise refuse_to_replace(self.path / name)

    def write(self, files: Mapping[str, bytes]) -> None:
        self.claim(files)
        self._note({mark for name in files for mark in _marks(name, files[name])})
        write_whole({self.path / name: content for name, content in files.items()})

    @contextmanager
    def streaming(self, name: str) -> Iterator[BinaryIO]:
        """A file too large for memory, which takes its name only if all of it is written."""
        self.claim([name])
        draft = _draft_of(self.path / name)
        try:
            with draft.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            self._note({file_digest(draft)})
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def _note(self, marks: set[str]) -> None:
        """Done before writing: after a kill, the old and the new content both count as ours."""
        new = marks - self._ours
        try:
            with self._ledger.open("a") as ledger:
                ledger.writelines(f"\n{mark}" for mark in sorted(new))
        except OSError as error:
            raise SlideboxError(f"Cannot write {self._ledger}: {error.strerror}.") from None
        self._ours |= new

    def replace(self, files: Mapping[str, bytes]) -> None:
        """Write a result, and remove the plots of the one before.

        Plots cannot be claimed before the work, so one whose name is taken is only left out.
        """
        plots = [name for name in files if name.startswith(f"{PLOTS}/")]
        taken = [name for name in plots if not self.is_free(name)]
        if (self.path / PLOTS).is_file():
            taken = plots
        for name in taken:
            log.warning("%s was not saved: a file of yours is in the way.", self.path / name)
        self.write({name: content for name, content in files.items() if name not in taken})
        for path in sorted((self.path / PLOTS).glob("*")):
            name = f"{PLOTS}/{path.name}"
            if (
                name not in files
                and path.is_file()
                and _marks(name, path.read_bytes()) <= self._ours
            ):
                path.unlink()


def stamped(body: bytes, stamp: str) -> bytes:
    """A file for a folder without a ledger. Its checksum, in the line `stamp`, marks it as ours."""
    return f"{stamp.format(digest(body)[:16])}\n".encode() + body


def claim_stamped(path: Path, stamp: str) -> None:
    """Refuse if a file is there that is not stamped, or was edited since."""
    content = path.read_bytes() if path.is_file() else b""
    if os.path.lexists(path) and content != stamped(content.partition(b"\n")[2], stamp):
        raise refuse_to_replace(path)


def digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _marks(name: str, content: bytes) -> set[str]:
    """The second tells a file of ours from a copy that the user keeps under another name."""
    return {mark := digest(content), digest(os.fsencode(mark + name))}
