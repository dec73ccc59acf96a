"""Video files, a frame at a time, through PyAV."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import numpy as np

from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.limits import MAX_PIXELS

VIDEO_SUFFIXES = {
    ".avi",
    ".flv",
    ".m4v",
    ".mkv",
    ".mov",
    ".mp4",
    ".mpeg",
    ".mpg",
    ".mts",
    ".webm",
    ".wmv",
}
# Plain containers only: a playlist under a video's name would have FFmpeg open other files.
CONTAINERS = "asf,avi,flv,matroska,mov,mpeg,mpegts,mpegvideo"
TICK = Fraction(1, 90_000)


class Frame(NamedTuple):
    pixels: Array
    """Upright RGB."""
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
        stream, packets, frames = container.streams.video[0], 0, 0
        MAX_PIXELS.enforce(stream.width * stream.height, f"A frame of {path}")
        rate = stream.average_rate or stream.guessed_rate or Fraction(25)
        for packet in container.demux(stream):
            packets += packet.size > 0
            for frame in packet.decode():
                pixels = np.rot90(frame.to_ndarray(format="rgb24"), round(frame.rotation / 90))
                yield Frame(
                    pixels, float(frames / rate) if frame.time is None else frame.time, rate
                )
                frames += 1
        # Only this family of containers counts its packets exactly.
        if not frames or ("mov" in container.format.name and packets < stream.frames):
            raise SlideboxError(f"The video {path} is cut short after {frames} frames.")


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
                stream.width, stream.height, stream.pix_fmt = (
                    picture.width,
                    picture.height,
                    "yuv420p",
                )
                stream.codec_context.time_base = TICK
            last_tick = max(round(frame.seconds / TICK), last_tick + 1)
            picture.pts, picture.time_base = last_tick, TICK
            container.mux(container.streams.video[0].encode(picture))

        yield write
        for stream in container.streams.video:
            container.mux(stream.encode())
