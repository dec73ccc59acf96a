"""`slidebox detect`: a model over files and folders."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from attrs import frozen

from slidebox.core.detections import Detections
from slidebox.core.detector import Detector
from slidebox.images.files import list_images
from slidebox.models import load
from slidebox.reports.drawing import drawing_names, drawn_file
from slidebox.support.errors import SlideboxError
from slidebox.support.outputs import OutputFolder
from slidebox.support.parallel import ordered_map
from slidebox.support.progress import track

PathLike: TypeAlias = str | os.PathLike[str]


@frozen
class Searched:
    """One input: its detections, or why there are none."""

    source: str
    found: Detections | None = None
    error: str | None = None


def detect(
    model: Detector | PathLike,
    inputs: PathLike | Iterable[PathLike],
    threshold: float | None = None,
    min_size: float | None = None,
    max_size: float | None = None,
    draw: PathLike | None = None,
    jobs: int | None = None,
) -> Iterator[Searched]:
    """Search each image in turn. One that fails is reported, and the rest are still done.

    With `draw`, a copy of each image with its boxes goes to that folder.
    """
    detector = model if isinstance(model, Detector) else load(model)
    paths = _expand([inputs] if isinstance(inputs, str | os.PathLike) else inputs, draw)
    folder = OutputFolder(Path(draw)) if draw else None
    names = drawing_names(paths) if folder else []
    if folder:
        folder.claim(names)
    threads = jobs if len(paths) == 1 else 1  # whole images share out better than their parts

    def search(index: int) -> tuple[Searched, bytes | None]:
        path = paths[index]
        try:
            found = detector.detect(path, threshold, min_size, max_size, threads)
            return Searched(str(path), found), drawn_file(
                path, found, names[index]
            ) if folder else None
        except SlideboxError as error:
            message = str(error) if str(path) in str(error) else f"{path}: {error}"
            return Searched(str(path), error=message), None

    def results() -> Iterator[Searched]:
        searches = ordered_map(search, range(len(paths)), jobs if len(paths) > 1 else 1)
        for index, (searched, drawing) in enumerate(track(searches, "Detecting", len(paths))):
            if folder and drawing:
                folder.write({names[index]: drawing})
            yield searched

    return results()


def _expand(inputs: Iterable[PathLike], draw: PathLike | None) -> list[Path]:
    paths: list[Path] = []
    for path in map(Path, inputs):
        if not path.is_dir():
            paths.append(path)
            continue
        images = list_images(path)
        if draw and path.resolve() in (drawings := Path(draw).resolve()).parents:
            images = [image for image in images if drawings not in image.resolve().parents]
        if not images:
            raise SlideboxError(f"There are no images in {path}.")
        paths += images
    return paths
