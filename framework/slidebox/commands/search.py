"""The work of `slidebox detect` on one input: an image, an instant of several views, or a video."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
from attrs import frozen

from slidebox.cameras.drawing import draw_views
from slidebox.cameras.views import Views
from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.images.decode import read_image
from slidebox.images.video import Frame, read_frames, writing_frames
from slidebox.reports.drawing import draw_detections, drawn_file
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map


@frozen
class Searched:
    """One image: its detections, or why there are none."""

    source: str
    """A path. For a video's frame, `#` and the frame's number from 0 follow."""
    found: Detections | None = None
    error: str | None = None
    size: tuple[int, int] | None = None
    """The upright width and height, if it is a single image."""


class Options(NamedTuple):
    """The arguments of `Detector.detect`, after the image."""

    threshold: float | None
    min_size: float | None
    max_size: float | None
    threads: int | None


Item: TypeAlias = tuple[tuple[Path, ...], str | None]
"""A file or an instant's frames, and the name of its drawing if one is wanted."""
Answer: TypeAlias = tuple[Searched, bytes | None]


def search_still(detector: Detector, options: Options, start: Path, item: Item) -> Answer:
    (source, *_), drawing = item
    paths, rig = tuple(start / path for path in item[0]), detector.pipeline.scanner.rig
    try:
        if rig:
            found, size = detector.detect(paths, *options), None
            drawn = draw_views(Views(paths, rig), found.boxes) if drawing else None
        else:
            pixels = read_image(paths[0])
            found, size = detector.detect(pixels, *options), (pixels.shape[1], len(pixels))
            drawn = draw_detections(pixels, found) if drawing else None
    except SlideboxError as error:
        return _failure(source, error), None
    file = drawn_file(drawn, drawing) if drawn and drawing else None
    return Searched(str(source), found, size=size), file


def search_video(
    detector: Detector, options: Options, item: Item, folder: OutputFolder | None, jobs: int | None
) -> Iterator[Searched]:
    """Only a few frames are in memory at a time."""
    (source,), drawing = item

    def search(frame: Frame) -> tuple[Detections, Frame]:
        found = detector.detect(frame.pixels, *options._replace(threads=1))
        if not drawing:
            return found, frame
        return found, frame._replace(pixels=np.asarray(draw_detections(frame.pixels, found)))

    try:
        with ExitStack() as stack:
            write = None
            if folder and drawing:
                file = stack.enter_context(folder.streaming(drawing))
                write = stack.enter_context(writing_frames(file, drawing))
            for number, (found, frame) in enumerate(ordered_map(search, read_frames(source), jobs)):
                if write:
                    write(frame)
                yield Searched(
                    f"{source}#{number}", found, size=(frame.pixels.shape[1], len(frame.pixels))
                )
    except SlideboxError as error:
        yield _failure(source, error)


def _failure(source: Path, error: SlideboxError) -> Searched:
    return Searched(
        str(source), error=str(error) if str(source) in str(error) else f"{source}: {error}"
    )
