"""The work of `slidebox detect` on one input: an image, a stack of pages, an instant or a video."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from attrs import evolve, frozen

from slidebox.core.detections import Detections
from slidebox.detectors.detector import Detector
from slidebox.images.opening import read_pages, read_raster
from slidebox.images.range import with_range
from slidebox.images.raster import Raster
from slidebox.images.video import Frame, read_frames, writing_frames
from slidebox.multiview.videos import VideoInstant, video_instants
from slidebox.reports.drawing import drawn_file
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map

VIEWS_VIDEO = "views.mp4"


@frozen
class Searched:
    """One image: its detections, or why there are none."""

    source: str
    """A path. For a frame or a page, `#` and its number from 0 follow."""
    found: Detections | None = None
    error: str | None = None
    size: tuple[int, int] | None = None
    """The upright width and height, if it is a single image."""
    frame: int | None = None
    """The number of a frame or a page, from 0."""
    seconds: float | None = None
    """When a video shows the frame."""


class Options(NamedTuple):
    """The arguments of `Detector.detect`, after the image."""

    threshold: float | None
    min_size: float | None
    max_size: float | None
    threads: int | None
    turn: float | None = None
    region: tuple[float, float, float, float] | None = None


type Item = tuple[tuple[Path, ...], str | None]
"""A file or an instant's frames, and the name of its drawing if one is wanted."""
type Answer = tuple[Searched, bytes | None]


def search_still(detector: Detector, options: Options, start: Path, item: Item) -> Answer:
    (source, *_), drawing = item
    paths = tuple(start / path for path in item[0])
    try:
        if detector.suffixes:
            return _search_own_file(detector, options, str(source), paths[0], drawing)
        if detector.geometry.planar:
            return _search_raster(detector, options, str(source), read_raster(paths[0]), drawing)
        frames = [with_range(path, detector.pixel_range) for path in paths]
        found = detector.detect(frames, *options)
        file = drawn_file(found.draw(frames), drawing) if drawing else None
    except SlideboxError as error:
        return _failure(source, error), None
    return Searched(str(source), found), file


def search_pages(
    detector: Detector,
    options: Options,
    source: Path,
    drawings: list[str | None],
    folder: OutputFolder | None,
    jobs: int | None,
) -> Iterator[Searched]:
    """The pages of a TIFF or the frames of an animation. A bad page does not stop the others."""

    def search(page: tuple[int, Raster]) -> Answer:
        number, raster = page
        name = f"{source}#{number}"
        try:
            return _search_raster(
                detector, options._replace(threads=1), name, raster, drawings[number]
            )
        except SlideboxError as error:
            return _failure(name, error), None

    pages = _UntilError(read_pages(source))
    answers = ordered_map(search, enumerate(pages), jobs)
    for number, (searched, file) in enumerate(answers):
        if folder and file and (drawing := drawings[number]):
            folder.write({drawing: file})
        yield evolve(searched, frame=number)
    if pages.error:
        yield _failure(source, pages.error)


def _search_own_file(
    detector: Detector, options: Options, source: str, path: Path, drawing: str | None
) -> Answer:
    """The scanner reads it, and its geometry draws it."""
    try:
        found = detector.detect(path, *options)
    except OSError as error:
        raise SlideboxError(f"Cannot read {source}: {error.strerror or error}.") from None
    file = drawn_file(found.draw(path, detector.labels), drawing) if drawing else None
    return Searched(source, found), file


def _search_raster(
    detector: Detector, options: Options, source: str, raster: Raster, drawing: str | None
) -> Answer:
    """The detector is given the file's own values, so that it can read them by its range."""
    found = detector.detect(image := with_range(raster, detector.pixel_range), *options)
    file = drawn_file(found.draw(image, detector.labels), drawing) if drawing else None
    return Searched(source, found, size=(raster.values.shape[1], len(raster.values))), file


def search_video(
    detector: Detector, options: Options, item: Item, folder: OutputFolder | None, jobs: int | None
) -> Iterator[Searched]:
    """Only a few frames are in memory at a time."""
    (source,), drawing = item

    def search(frame: Frame) -> tuple[Detections, Frame]:
        image = with_range(frame.pixels, detector.pixel_range)
        found = detector.detect(image, *options._replace(threads=1))
        if not drawing:
            return found, frame
        return found, frame._replace(pixels=np.asarray(found.draw(image, detector.labels)))

    try:
        with _filming(folder, drawing) as write:
            frames = _UntilError(read_frames(source))
            for number, (found, frame) in enumerate(ordered_map(search, frames, jobs)):
                write(frame)
                size = frame.pixels.shape[1], len(frame.pixels)
                yield Searched(f"{source}#{number}", found, None, size, number, frame.seconds)
            if frames.error:
                raise frames.error
    except SlideboxError as error:
        yield _failure(source, error)


def search_videos(
    detector: Detector,
    options: Options,
    videos: Sequence[Path],
    offsets: Sequence[float],
    folder: OutputFolder | None,
    jobs: int | None,
) -> Iterator[Searched]:
    """A video from each camera. An instant goes by the first one's name, frame and time."""

    def search(instant: VideoInstant) -> tuple[Searched, Frame]:
        frames = [with_range(frame, detector.pixel_range) for frame in instant.frames]
        found, number = detector.detect(frames, *options), instant.frame
        searched = Searched(f"{videos[0]}#{number}", found, frame=number, seconds=instant.seconds)
        pixels = np.asarray(found.draw(frames, detector.labels) if folder else [])
        return searched, Frame(pixels, instant.seconds, instant.rate)

    try:
        with _filming(folder, VIEWS_VIDEO) as write:
            instants = _UntilError(video_instants(videos, offsets))
            for searched, drawing in ordered_map(search, instants, jobs):
                write(drawing)
                yield searched
            if instants.error:
                raise instants.error
    except SlideboxError as error:
        yield Searched(str(videos[0]), error=str(error))


@contextmanager
def _filming(folder: OutputFolder | None, name: str | None) -> Iterator[Callable[[Frame], None]]:
    """A function that adds a frame to a video in the folder, if one is wanted."""
    if not (folder and name):
        yield lambda frame: None
        return
    with folder.streaming(name) as file, writing_frames(file, name) as write:
        yield write


class _UntilError[Value]:
    """Holds back a reader's error, so that the frames before it are still searched."""

    def __init__(self, values: Iterator[Value]) -> None:
        self._values = values
        self.error: SlideboxError | None = None

    def __iter__(self) -> Iterator[Value]:
        try:
            yield from self._values
        except SlideboxError as error:
            self.error = error


def _failure(source: Path | str, error: SlideboxError) -> Searched:
    return Searched(
        str(source), error=str(error) if str(source) in str(error) else f"{source}: {error}"
    )
