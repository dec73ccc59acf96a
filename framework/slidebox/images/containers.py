"""Whether a video file is as long as it says. FFmpeg takes the end of a file for the video's end.

Counting frames would not tell: an edit list hides some, and Matroska states no count.
"""

import io
from collections.abc import Callable
from typing import BinaryIO

ASF_ID = 16
"""Bytes in the name of an ASF object."""
MOV_PARTS = b"ftyp wide free skip uuid moov sidx moof mdat".split()
"""Those that hold frames or come before them. Phones append data that has no stated length."""
TS_PACKETS = (188, 0), (192, 4), (204, 0)
"""A packet's size, and where in it `TS_MARK` is: plain, as camcorders write it, and as in DVB."""
TS_MARK, TS_TAIL = 0x47, 1024


def is_cut_short(file: BinaryIO, container: str) -> bool:
    """Step over the file's parts by their stated lengths. `container` is FFmpeg's name for it."""
    if container == "mpegts":
        return _ends_inside_a_packet(file)
    length_of = _LENGTHS.get(container.partition(",")[0])
    at, end = 0, file.seek(0, io.SEEK_END)
    while length_of and at < end:
        file.seek(at)
        if not (length := length_of(file.read(32))):
            break
        at += length
    return at > end


def _ends_inside_a_packet(file: BinaryIO) -> bool:
    """MPEG-TS states no length, but its packets have one size, and few cuts fall between two."""
    end = file.seek(0, io.SEEK_END)
    file.seek(max(0, end - TS_TAIL))
    tail = file.read()
    for size, mark in TS_PACKETS:
        marks = tail[len(tail) % size + mark :: size]
        if set(marks) <= {TS_MARK, 0}:  # a recorder may fill its file up with zeros
            return False
    return True


# Each takes the start of a part and gives its length, or 0 if that is not stated.


def _avi(start: bytes) -> int:
    size = int.from_bytes(start[4:8], "little")
    return 8 + size if start[:4] == b"RIFF" and size != 0xFFFFFFFF else 0


def _mov(start: bytes) -> int:
    size = int.from_bytes(start[:4])
    size = int.from_bytes(start[8:16]) if size == 1 else size
    return size if start[4:8] in MOV_PARTS else 0


def _matroska(start: bytes) -> int:
    name = 9 - start[0].bit_length()  # a number's leading zeros tell its length in bytes
    if name > 4 or len(start) <= name or not start[name]:
        return 0
    digits = 9 - start[name].bit_length()
    unknown = (1 << 7 * digits) - 1
    size = int.from_bytes(start[name : name + digits]) & unknown
    if size == unknown:  # a live recording: go on with the parts inside
        return name + digits
    return name + digits + size


def _asf(start: bytes) -> int:
    is_header_or_data = start[1:ASF_ID] == bytes.fromhex("26b2758e66cf11a6d900aa0062ce6c")
    return int.from_bytes(start[ASF_ID : ASF_ID + 8], "little") if is_header_or_data else 0


def _flv(start: bytes) -> int:
    if start[:3] == b"FLV":
        return int.from_bytes(start[5:9]) + 4
    return 15 + int.from_bytes(start[1:4]) if start[0] in (8, 9, 18) else 0  # sound, video, script


_LENGTHS: dict[str, Callable[[bytes], int]] = {
    "asf": _asf,
    "avi": _avi,
    "flv": _flv,
    "matroska": _matroska,
    "mov": _mov,
}
