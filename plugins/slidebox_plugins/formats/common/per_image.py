"""Formats with a label file for each image."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from slidebox import ImageIndex, Mark, Sample, SlideboxError, labelled_image
from slidebox_plugins.formats.common.finding import required, without_labels
from slidebox_plugins.formats.common.reading import add_once, leaving_out


class Labels(NamedTuple):
    """What one file says."""

    marks: list[Mark]
    size: tuple[float, float] = (0, 0)
    image: str = ""
    folder: str = ""
    """Where the image once lay. It counts only if the file's own name and place find none."""


def read_per_image(
    files: Sequence[Path],
    images: ImageIndex,
    read: Callable[[Path], Labels],
    problems: list[str],
    list_unlabelled: bool,
) -> list[Sample]:
    """One sample per label file. A file that cannot be read stops nothing else."""
    labels: dict[Path, Labels] = {}
    for file in files:
        with leaving_out(f"{file}:", problems):
            labels[file] = read(file)
    found = find_images({file: labels.get(file, Labels([])) for file in files}, images, problems)
    samples: dict[str, Sample] = {}
    for file, own in labels.items():
        with leaving_out(f"{file}:", problems):
            image = required(found[file])
            add_once(samples, labelled_image(image, own.marks, file, problems, own.size))
    if list_unlabelled:
        missed = without_labels(images, list(samples.values()), images_in(found.values()))
        problems += [f"{image}: left out, since it has no label file." for image in missed]
    return list(samples.values())


def images_in(found: Iterable[Path | SlideboxError]) -> set[Path]:
    return {image for image in found if isinstance(image, Path)}


def find_images(
    labels: Mapping[Path, Labels], images: ImageIndex, problems: list[str]
) -> dict[Path, Path | SlideboxError]:
    """By the image that each file states, or else by the file's own name."""
    written = {file: PureWindowsPath(own.image) for file, own in labels.items() if own.image}
    places = {file: file.with_suffix("") for file in labels}
    # A stated name that is the file's own adds the extension.
    places |= {f: f.parent / name.name for f, name in written.items() if name.stem == f.stem}
    by_place = images.find_by_place(places.values())
    found = {file: by_place[place] for file, place in places.items()}

    folders = {image.parent.name for image in images.images}
    for file, name in written.items():
        folder = labels[file].folder
        if not isinstance(found[file], Path) and len(name.parts) == 1 and folder in folders:
            written[file] = folder / name
    stated = _stated_images(written, images)

    # Renaming or copying files leaves the names inside them behind.
    usable = [stated[file] for file in stated if isinstance(found[file], Path)]
    stale = len(images_in(usable)) < len(usable)
    for file, image in stated.items():
        own, name = found[file], written[file]
        if isinstance(image, SlideboxError):
            insists = len(name.parts) > 1 and not name.anchor and name.stem == file.stem
            if not isinstance(own, Path) or (insists and own.parent != file.parent):
                found[file] = image
        elif not isinstance(own, Path):
            found[file] = image
        elif own != image:
            found[file] = own if stale or (name.anchor and name.stem == file.stem) else image
            problems.append(
                f"{file}: it names {image} but is named like {own}; {found[file]} is used."
            )
    return found


def _stated_images(
    written: Mapping[Path, PureWindowsPath], images: ImageIndex
) -> dict[Path, Path | SlideboxError]:
    """A bare name is looked for from the label file's place, and a path by its own folders."""
    bare = {f: f.parent / name.name for f, name in written.items() if len(name.parts) == 1}
    paths = {
        file: str(near.absolute()) if os.path.isfile(near) else name.as_posix()  # noqa: PTH113
        for file, name in written.items()
        if file not in bare
        for near in [file.parent / name.as_posix()]
    }
    by_place, by_path = images.find_by_place(bare.values()), images.find_all(paths.values())
    return {f: by_place[bare[f]] if f in bare else by_path[paths[f]] for f in written}
