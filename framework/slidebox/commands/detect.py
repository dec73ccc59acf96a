"""`slidebox detect`: a model over files and folders."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from itertools import groupby, islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from attrs import evolve

from slidebox.commands.inputs import as_paths, expand_folders, own_files
from slidebox.commands.search import (
    Answer,
    Item,
    Options,
    Searched,
    search_pages,
    search_still,
    search_video,
    search_videos,
)
from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector, model_from_bytes
from slidebox.images.opening import count_pages
from slidebox.images.parts import whole_pixels
from slidebox.images.range import PixelRange
from slidebox.images.video import is_video
from slidebox.multiview.instants import list_instants, list_videos
from slidebox.multiview.videos import checked_offsets
from slidebox.reports.drawing import drawing_names
from slidebox.support.cluster import LOST, connect, from_worker
from slidebox.support.errors import SlideboxError
from slidebox.support.forks import CAN_FORK, forked_map
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map, thread_count
from slidebox.support.progress import track

if TYPE_CHECKING:
    from slidebox.multiview import Rig

__all__ = ["Searched", "detect"]

type PathLike = str | os.PathLike[str]

BATCH = 8
"""Images in a task of a cluster, so that the work outweighs the scheduling."""
WORTH_FORKING = 300
"""For fewer images, threads are through sooner than processes that must first start."""


def detect(
    model: Detector | PathLike,
    inputs: PathLike | Iterable[PathLike],
    threshold: float | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    draw: PathLike | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    fork: bool = False,
    range: tuple[float, float] | None = None,
    turn: float | None = None,
    region: tuple[float, float, float, float] | None = None,
    clip: bool = False,
    offsets: Sequence[float] | None = None,
) -> Iterator[Searched]:
    """Search each image, page or frame in turn. One that fails does not stop the rest.

    Parameters
    ----------
    model
        A detector, its file, or a bundled model's name.
    inputs
        Images, videos or folders. A multi-view model takes an image, a video or a folder of frames
        from each of its cameras, and an instant goes by the name of its first frame.
    threshold, min_size, max_size
        As for `Detector.detect`.
    draw
        A folder for a copy of each image with its boxes.
    jobs
        Threads; all cores by default.
    scheduler
        The address of a Dask cluster, whose workers must see the images at the same paths. Videos
        and files of several pages are always searched here.
    fork
        On Linux, give many images to forked processes, as the command line does. They fill the
        cores better, but are unsafe while the program's other threads work.
    range
        The pixel values to read as black and as white, in place of the model's.
    turn
        Also search so many degrees each way; 180 is the whole circle.
    region
        Search only x1, y1, x2, y2 of each image.
    clip
        End boxes at the image's edge.
    offsets
        For each camera's video, the seconds from its start to an event that all of them show.

    Returns
    -------
    iterator of Searched
        Each has the `source`, and the detections as `found` or else an `error`. One of a video
        also has its `frame` number and `seconds`.

    Examples
    --------
    >>> [(each.source, len(each.found)) for each in slidebox.detect("face", "photo.jpg")]
    [('photo.jpg', 1)]
    """
    detector = as_detector(model)
    detector = evolve(detector, pixel_range=PixelRange(*range)) if range else detector
    if turn is not None:
        detector.turning(turn)  # refuses a bad one before any work
    if (region is not None or clip) and not detector.geometry.planar:
        raise SlideboxError("Only a model of one camera takes a region, or clips its boxes.")
    if (region is not None or clip or range) and detector.suffixes:
        raise SlideboxError("This model reads its own files, and takes no region, clip or range.")
    if region is not None:
        whole_pixels(region)  # likewise
    given = as_paths(inputs)
    rig = None if detector.geometry.planar else _rig_of(detector)
    videos = list_videos(given, len(rig.cameras)) if rig else []
    offsets = checked_offsets(offsets, videos)
    if videos:
        options = Options(threshold, min_size, max_size, 1)
        folder = OutputFolder(Path(draw)) if draw else None
        return track(
            search_videos(detector, options, videos, offsets, folder, jobs), "Instants", None
        )
    if rig:
        paths = list_instants(given, len(rig.cameras))
    elif detector.suffixes:
        paths = [(path,) for path in own_files(given, detector.suffixes)]
    else:
        paths = [(path,) for path in expand_folders(given, Path(draw) if draw else None)]
    folder = OutputFolder(Path(draw)) if draw else None
    pages = {} if rig or detector.suffixes else _page_counts([path for (path,) in paths])
    # A file of several pages is listed once for each, since each has a drawing of its own.
    listed = [each for frames in paths for each in [frames] * (pages.get(frames[0]) or 1)]
    names = drawing_names([frames[0] for frames in paths], pages) if folder else []
    if folder:
        folder.claim(names)
    items: list[Item] = list(zip_longest(listed, names))
    options = Options(threshold, min_size, max_size, jobs if len(paths) == 1 else 1, turn, region)

    def stills(items: list[Item]) -> Iterator[Searched]:
        search = partial(search_still, detector, options, Path())
        if scheduler:
            searches = _on_cluster(scheduler, detector, items, options._replace(threads=jobs or 1))
        elif fork and CAN_FORK and len(items) >= WORTH_FORKING and thread_count(jobs) > 1:
            searches = forked_map(search, items, thread_count(jobs))
        else:  # whole images share out better than their parts
            searches = ordered_map(search, items, jobs if len(paths) > 1 else 1)
        answers = track(searches, "Detecting", len(items))
        for (searched, drawing), (_, name) in zip(answers, items, strict=True):
            if folder and name and drawing:
                folder.write({name: drawing})
            yield searched

    def has_frames(item: Item) -> bool:
        return not (rig or detector.suffixes) and (is_video(item[0][0]) or item[0][0] in pages)

    def results() -> Iterator[Searched]:
        for framed, run in groupby(items, has_frames):
            if not framed:
                yield from stills(list(run))
                continue
            for item in run:
                (path,), _ = item
                if path in pages:
                    drawings = [name for _, name in [item, *islice(run, max(pages[path] - 1, 0))]]
                    frames = search_pages(detector, options, path, drawings, folder, jobs)
                else:
                    frames = search_video(detector, options, item, folder, jobs)
                yield from track(frames, "Frames", pages.get(path))

    return map(_clipped, results()) if clip else results()


def _rig_of(detector: Detector) -> Rig | None:
    from slidebox.multiview.scanning import Volumes  # a model of one camera is spared this import

    return detector.geometry.rig if isinstance(detector.geometry, Volumes) else None


def _clipped(searched: Searched) -> Searched:
    if searched.found is None or searched.size is None:
        return searched
    return evolve(searched, found=searched.found.clipped(*searched.size))


def _page_counts(paths: list[Path]) -> dict[Path, int]:
    """Of the image files that are not a single picture."""
    counts = {path: count_pages(path) for path in paths if not is_video(path)}
    return {path: count for path, count in counts.items() if count != 1}


def _on_cluster(
    address: str, detector: Detector, items: list[Item], options: Options
) -> Iterator[Answer]:
    with connect(address) as client:
        from distributed import KilledWorker

        # A task, because data that is scattered is lost with the worker that holds it.
        model = client.submit(bytes, detector.to_bytes())
        batches = [items[start : start + BATCH] for start in range(0, len(items), BATCH)]
        task = partial(_search_batch, options, Path.cwd())
        futures = client.map(task, batches, model=model, pure=False)
        for batch, future in zip(batches, futures, strict=True):
            try:
                yield from future.result()
            except KilledWorker:
                for (path, *_), _ in batch:
                    yield Searched(str(path), error=f"{path}: {LOST}"), None
            future.release()


def _search_batch(options: Options, start: Path, batch: list[Item], model: bytes) -> list[Answer]:
    detector = _unpacked(model)
    return [
        (evolve(searched, error=searched.error and from_worker(searched.error)), drawing)
        for searched, drawing in map(partial(search_still, detector, options, start), batch)
    ]


@lru_cache(maxsize=1)
def _unpacked(model: bytes) -> Detector:
    """A model travels as its file, so that a worker without its plugins can name them."""
    try:
        return model_from_bytes(model)
    except SlideboxError as error:
        message = f"Cannot load the model: {str(error).rstrip('.')}."
        raise SlideboxError(from_worker(message)) from None
