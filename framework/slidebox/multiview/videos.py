"""A video from each camera, matched by time."""

import math
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, closing
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from slidebox.images.video import Frame, read_frames
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.progress import log

SLOWER = 0.9
"""A video sets the pace in place of the first if its rate is under this share of that one's."""
NOTICEABLE = 1.0
"""Seconds of a video that may go unsearched without a word."""


class VideoInstant(NamedTuple):
    frames: tuple[Array, ...]
    frame: int
    """The number of the first video's frame."""
    seconds: float
    """When the first video shows it, from its start."""
    rate: Fraction
    """Instants a second."""


def checked_offsets(offsets: Sequence[float] | None, videos: Sequence[Path]) -> list[float]:
    """One for each video; zeros if none is given."""
    if offsets is not None and not videos:
        raise SlideboxError("Offsets are for a model of several cameras, and a video from each.")
    offsets = [0.0] * len(videos) if offsets is None else [float(offset) for offset in offsets]
    if len(offsets) != len(videos) or not all(map(math.isfinite, offsets)):
        raise SlideboxError(
            f"Give an offset in seconds for each of the {len(videos)} videos, not {offsets}."
        )
    return offsets


def video_instants(paths: Sequence[Path], offsets: Sequence[float]) -> Generator[VideoInstant]:
    """For each frame of the slowest video, the nearest of the others, while all are running.

    An offset is the time, from its video's start, of an event that all the videos share.
    """
    with ExitStack() as stack:
        reels = [
            _Reel(stack.enter_context(closing(read_frames(path))), offset)  # type: ignore[type-var]
            for path, offset in zip(paths, offsets, strict=True)
        ]
        first, slowest = reels[0], min(reels, key=lambda reel: reel.frame.rate)
        leader = slowest if slowest.frame.rate < SLOWER * first.frame.rate else first
        count, going = 0, True
        while going:
            for reel in reels:
                reel.seek(leader.time)
            if any(reel.ends_before(leader.time) for reel in reels):
                break
            if not any(reel.starts_after(leader.time) for reel in reels):
                frames = tuple(reel.frame.pixels for reel in reels)
                seconds = first.frame.seconds - first.start
                yield VideoInstant(frames, first.number, seconds, leader.frame.rate)
                count += 1
            going = leader.advance()
        for reel in reels:
            if reel.error and reel.coming is None:
                raise reel.error
        if not count:
            raise SlideboxError(f"At the offsets {list(offsets)}, the videos share no time.")
        ended = next(path for path, reel in zip(paths, reels, strict=True) if not reel.coming)
        later = leader.time + NOTICEABLE
        for reel in reels:
            reel.seek(later)
        if any(reel.coming for reel in reels):
            log.warning("The search ends with %s, before the longest video.", printable(str(ended)))


class _Reel:
    """One video, with its present frame and the next. Times are on the common clock."""

    def __init__(self, frames: Iterator[Frame], offset: float) -> None:
        self._frames, self._offset = frames, offset
        self.error: SlideboxError | None = None
        self.frame, self.number = next(frames), 0
        self.start = self.frame.seconds  # a transport stream's clock starts anywhere
        self.coming = self._read()

    @property
    def time(self) -> float:
        return self._time(self.frame)

    def advance(self) -> bool:
        if self.coming is None:
            return False
        self.frame, self.number, self.coming = self.coming, self.number + 1, self._read()
        return True

    def seek(self, time: float) -> None:
        """Go on to the frame that is nearest to `time`."""
        while self.coming and (self.time + self._time(self.coming)) / 2 < time:
            self.advance()

    def starts_after(self, time: float) -> bool:
        return self.number == 0 and self.time - time > self._slack

    def ends_before(self, time: float) -> bool:
        return self.coming is None and time - self.time > self._slack

    @property
    def _slack(self) -> float:
        return 0.501 / self.frame.rate

    def _time(self, frame: Frame) -> float:
        return frame.seconds - self.start - self._offset

    def _read(self) -> Frame | None:
        """An error is held back, so that the frames before it are still searched."""
        try:
            return next(self._frames, None)
        except SlideboxError as error:
            self.error = error
            return None
