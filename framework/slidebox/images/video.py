"""Video files, a frame at a time, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from slidebox.images.containers import is_cut_short
from slidebox.images.raster import upright
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

VIDEO_SUFFIXES = {".3g2", ".3gp", ".asf", ".avi", ".flv", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4"}
VIDEO_SUFFIXES |= {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv"}
# Plain containers only: a playlist under a video's name would have FFmpeg open other files.
CONTAINERS = "asf,avi,flv,matroska,mov,mpeg,mpegts,mpegvideo,mxf,ogg"
TICK = Fraction(1, 90_000)


class Frame(NamedTuple):
    pixels: Array
    """As a player shows it: upright, with square pixels. RGB, or the values of deep grey."""
    seconds: float
    rate: Fraction
    """The video's frames per second, on average."""


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


@contextmanager
def _pyav(action: str) -> Iterator[Any]:
    try:
        import av
    except ImportError:
        raise SlideboxError(f"Cannot {action}: install slidebox with its extra `video`.") from None
    try:
        yield av
    except (av.FFmpegError, OSError) as error:
        raise SlideboxError(f"Cannot {action}: {error.strerror}.") from None


def read_frames(path: Path) -> Iterator[Frame]:
    with (
        _pyav(f"read the video {path}") as av,
        path.open("rb") as file,
        av.open(file, options={"format_whitelist": CONTAINERS}) as container,
    ):
        if not container.streams.video:
            raise SlideboxError(f"{path} holds no video.")
        stream, frames = container.streams.video[0], 0
        aspect = stream.sample_aspect_ratio or Fraction(1)
        rate = stream.average_rate or stream.guessed_rate or Fraction(25)
        codec = stream.codec_context
        MAX_PIXELS.enforce(codec.width * codec.height, f"A frame of {path}")
        for frame in container.decode(stream):
            width = max(1, round(frame.width * aspect))
            MAX_PIXELS.enforce(width * frame.height, f"A frame of {path}")
            stored = _values(frame, width)
            seconds = float(frames / rate) if frame.time is None else frame.time
            yield Frame(upright(stored, _orientation(frame)), seconds, rate)
            frames += 1
        if not frames or is_cut_short(file, container.format.name):
            raise SlideboxError(f"The video {path} is cut short after {frames} frames.")


def _values(frame: Any, width: int) -> Array:
    """Deep grey is kept, since a thermal camera's counts would all become one level of RGB."""
    name, bits = frame.format.name, frame.format.components[0].bits
    if not name.startswith("gray") or bits <= 8:
        return np.asarray(frame.to_ndarray(format="rgb24", width=width, height=frame.height))
    (plane,) = frame.reformat(width, frame.height).planes
    dtype = np.dtype("f4" if bits == 32 else "u2").newbyteorder(">" if name[-2:] == "be" else "<")
    rows = np.frombuffer(plane, dtype).reshape(frame.height, -1)
    return rows[:, :width].astype(dtype.newbyteorder("="))


def _orientation(frame: Any) -> int:
    """The display matrix as an EXIF orientation. `frame.rotation` can't tell of a mirror."""
    from av.sidedata.sidedata import SideDataContainer

    # `frame.side_data` would tie the frame into a cycle, and keep it in memory.
    matrix = SideDataContainer(frame).get("DISPLAYMATRIX")  # type: ignore[call-arg]
    if matrix is None:
        return 1
    # A stored (x, y) is shown at (a x + c y, b x + d y).
    a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if abs(a) >= abs(b):
        return ((1, 2), (4, 3))[d < 0][a < 0]
    return ((5, 6), (8, 7))[b < 0][c < 0]


@contextmanager
def writing_frames(file: BinaryIO, name: str) -> Iterator[Callable[[Frame], None]]:
    """A function that appends a frame to an H.264 video in MP4, which has no sound."""
    with _pyav(f"write the video {name}") as av, av.open(file, "w", format="mp4") as container:
        last_tick = -1

        def write(frame: Frame) -> None:
            nonlocal last_tick
            # The colour planes are half the size, so the sides must be even.
            padding = [(0, side % 2) for side in frame.pixels.shape[:2]]
            picture = av.VideoFrame.from_ndarray(np.pad(frame.pixels, [*padding, (0, 0)], "edge"))
            if not container.streams.video:
                stream = container.add_stream("h264", frame.rate, options={"preset": "veryfast"})
                codec = stream.codec_context
                codec.width, codec.height = picture.width, picture.height
                codec.pix_fmt, codec.time_base = "yuv420p", TICK
            last_tick = max(round(frame.seconds / TICK), last_tick + 1)
            picture.pts, picture.time_base = last_tick, TICK
            container.mux(container.streams.video[0].encode(picture))

        yield write
        for stream in container.streams.video:
            container.mux(stream.encode())
