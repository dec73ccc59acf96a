"""The one place where users' text files enter."""

import io
from pathlib import Path

from slidebox.support.errors import SlideboxError


def read_bytes(path: Path) -> bytes:
    """A file, or an error that names it."""
    try:
        return path.read_bytes()
    except OSError as error:
        raise SlideboxError(f"Cannot read {path}: {error.strerror}.") from None


def read_text(path: Path) -> str:
    """A UTF-8 file, with or without a byte order mark, or an error that names it."""
    try:
        return io.TextIOWrapper(io.BytesIO(read_bytes(path)), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise SlideboxError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
