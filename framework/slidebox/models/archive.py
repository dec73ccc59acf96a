"""The zip around a model, its checksum, and the `.npy` members in it."""

import hashlib
import io
import json
import math
import zipfile
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import numpy as np

from slidebox.models.manifest import MANIFEST
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_MODEL_BYTES
from slidebox.support.outputs import refuse_to_replace

CHECKSUM = "sha256"


def pack(members: Mapping[str, bytes]) -> bytes:
    """With a checksum, and without dates, so that equal members give equal bytes."""
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, member in {**members, CHECKSUM: checksum(members)}.items():
            archive.writestr(zipfile.ZipInfo(name), member, zipfile.ZIP_DEFLATED)
    return file.getvalue()


def unpack(path: Path | io.BytesIO) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(path) as archive:
            listing = archive.infolist()
            MAX_MODEL_BYTES.enforce(sum(member.file_size for member in listing), "it")
            # Other methods unpack without regard to the size that they declare.
            if any(member.compress_type not in (0, zipfile.ZIP_DEFLATED) for member in listing):
                raise zipfile.BadZipFile
            return {item.filename: archive.open(item).read(item.file_size) for item in listing}
    except OSError as error:
        raise SlideboxError(error.strerror or str(error)) from None
    except zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError:
        raise SlideboxError("it is cut short, damaged or not a model file") from None


def claim_model(path: Path) -> None:
    """Refuse if saving there would replace anything but a model."""
    with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if MANIFEST in archive.namelist():
            return
    if path.exists():
        raise refuse_to_replace(path)


def checksum(members: Mapping[str, bytes]) -> bytes:
    digests = [(name, hashlib.sha256(members[name]).hexdigest()) for name in sorted(members)]
    return hashlib.sha256(json.dumps(digests).encode()).hexdigest().encode()


def array_bytes(array: Array) -> bytes:
    np.save(file := io.BytesIO(), array, allow_pickle=False)
    return file.getvalue()


def arrays_in(members: Mapping[str, bytes]) -> dict[str, Array]:
    names = [name for name in members if name.endswith(".npy")]
    return {name.removesuffix(".npy"): _array(name, members[name]) for name in names}


def _array(name: str, content: bytes) -> Array:
    try:
        # The header is checked first, since NumPy allocates whatever it declares.
        np.lib.format.read_magic(file := io.BytesIO(content))
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if math.prod(shape) * dtype.itemsize == len(content) - file.tell():
            return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)
    except Exception:  # NumPy's parser raises many kinds
        pass
    raise SlideboxError(f"{name} is not a plain array")
