"""Some instants of a rig's footage, to learn from or to draw on."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import tifffile

from slidebox.multiview.instants import list_instants, list_videos
from slidebox.multiview.videos import checked_offsets, video_instants
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.progress import track

CLOSEST = 0.3
"""Seconds. Instants that are closer show nothing new."""


def first_instant(inputs: Sequence[Path], cameras: int) -> Sequence[Path | Array]:
    """The first frame of each camera."""
    if not (videos := list_videos(inputs, cameras)):
        return _whole_instants(inputs, cameras)[0]
    with closing(video_instants(videos, [0] * cameras)) as instants:
        return next(instants).frames


@contextmanager
def spread_instants(
    inputs: Sequence[Path], cameras: int, offsets: Sequence[float] | None, most: int
) -> Iterator[list[tuple[Path, ...]]]:
    """Up to `most` instants from all along the footage. Those of videos wait on the disk."""
    videos = list_videos(inputs, cameras)
    offsets = checked_offsets(offsets, videos)
    if not videos:
        instants = _whole_instants(inputs, cameras)
        chosen = np.unique(np.linspace(0, len(instants) - 1, most).round().astype(int))
        yield [instants[index] for index in chosen]
        return
    with TemporaryDirectory(prefix="slidebox-") as folder:
        yield _saved(videos, offsets, most, Path(folder))


def _whole_instants(inputs: Sequence[Path], cameras: int) -> list[tuple[Path, ...]]:
    """Those with a frame from every camera. If there is none, all stay, to fail by name."""
    instants = list_instants(inputs, cameras)
    return [frames for frames in instants if all(map(Path.is_file, frames))] or instants


def _saved(
    videos: Sequence[Path], offsets: Sequence[float], most: int, folder: Path
) -> list[tuple[Path, ...]]:
    """The length is unknown until the end, so half are dropped whenever there are too many."""
    kept: list[tuple[Path, ...]] = []
    gap, last = CLOSEST, -np.inf
    for instant in track(video_instants(videos, offsets), "Reading the videos", None):
        if instant.seconds - last < gap:
            continue
        last = instant.seconds
        kept.append(tuple(folder / f"{instant.frame}-{view}.tif" for view in range(len(videos))))
        try:
            for path, pixels in zip(kept[-1], instant.frames, strict=True):
                tifffile.imwrite(path, pixels)
        except OSError as error:
            raise SlideboxError(f"Cannot keep frames in {folder}: {error.strerror}.") from None
        if len(kept) > most:
            for path in (path for paths in kept[1::2] for path in paths):
                path.unlink()
            kept, gap = kept[::2], 2 * gap
    return kept
