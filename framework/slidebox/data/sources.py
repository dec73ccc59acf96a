"""From the sources of a spec to samples of one class."""

import os
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

from attrs import evolve

from slidebox.boxes.geometry import TURNED, UPRIGHT
from slidebox.core.sample import Sample, object_classes
from slidebox.data.format import DataFormat
from slidebox.data.names import LABEL_SUFFIXES
from slidebox.data.shapes import odd_boxes
from slidebox.data.source import Source
from slidebox.images.files import list_files
from slidebox.registry import installed
from slidebox.support.errors import SlideboxError, suggest
from slidebox.support.escaping import printable
from slidebox.support.progress import log


def read_labels(path: str | os.PathLike[str], split: str | None = None) -> list[Sample]:
    """Read labelled images, in whichever format they are.

    Boxes that were repaired or left out, and images that are missing, are logged as one warning.

    Parameters
    ----------
    path
        A label file, or a folder with some. The format is recognised from it.
    split
        The part to read, such as "train" or "val". By default, everything.

    Returns
    -------
    list of Sample
        One for each image. `image` is its path, or the pixels of a video's frame. `boxes` holds
        x1, y1, x2 and y2 in pixels of the upright image, and `labels` their classes. `ignored`
        marks the boxes that count neither way. If the labels have angles, `boxes` are the upright
        ones around them, and `turned` holds x1, y1, x2 and y2 before the turn, and the angle.

    Examples
    --------
    >>> first = slidebox.read_labels("labels")[0]
    >>> first.image.name, first.boxes.shape, first.labels.tolist()
    ('scene-0.png', (1, 4), ['target'])
    """
    if not Path(path).exists():
        raise SlideboxError(f"There is no {path}.")
    return read_sources([Source(os.fspath(path), split=split)], Path())


def read_sources(sources: Iterable[Source], folder: Path) -> list[Sample]:
    """All the samples, named relative to `folder`. Problems are logged as one list."""
    problems: list[str] = []
    samples = [sample for source in sources for sample in _read(source, folder, problems)]
    if problems:
        listed = "\n  ".join(map(printable, problems))
        log.warning("Problems in the labels (%d):\n  %s", len(problems), listed)
    if any(sample.turned is not None for sample in samples):  # the others then lie at angle 0
        return [
            evolve(s, turned=s.in_geometry(TURNED).boxes) if s.geometry == UPRIGHT else s
            for s in samples
        ]
    return samples


def _read(source: Source, folder: Path, problems: list[str]) -> list[Sample]:
    path = folder / source.path
    if source.path != "." and not path.exists():
        raise SlideboxError(
            f"There is no {path}. Data paths in a spec are relative to --data, "
            "else to SLIDEBOX_DATA, else to the spec's folder."
        )
    reader = source.format or recognise(path)
    samples = [
        evolve(
            sample,
            name=_relative(sample.name, folder),
            background=sample.background and source.background,
        )
        for sample in read_samples(reader, path, source.split, problems)
    ]
    if not samples:
        raise SlideboxError("\n  ".join([f"{path} has no images as {reader.name}.", *problems]))
    if source.without:
        left_out = {sample.identity for sample in reader.read(path, source.without, [])}
        if not (samples := [sample for sample in samples if sample.identity not in left_out]):
            raise SlideboxError(f"All of {path} is in the split '{source.without}'. Name a split.")
    return samples


def read_samples(
    reader: DataFormat, path: Path, split: str | None, problems: list[str]
) -> list[Sample]:
    """The samples, and also the problems that show only in all of them together."""
    if split and not reader.has_splits:
        raise SlideboxError(f"{path} has no split '{split}': {reader.name} has no splits.")
    samples = list(reader.read(path, split, problems))
    spellings: dict[str, str] = {}
    for name in class_names(samples):
        plain = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (first := spellings.setdefault(plain, name)) != name:
            problems.append(f"{path}: '{first}' and '{name}' are taken as two classes.")
    if len(spellings) > 1:  # or a box without a class would count for each of them
        for index, sample in enumerate(samples):
            if (unnamed := (sample.labels == "") & ~sample.ignored).any():
                problems += [
                    f"{sample.name}: the box {tuple(box)} has no class; ignored."
                    for box in sample.boxes[unnamed].tolist()
                ]
                samples[index] = evolve(sample, ignored=sample.ignored | unnamed)
    problems += odd_boxes(samples)
    return samples


def _relative(name: str, folder: Path) -> str:
    path = Path(name)
    return path.relative_to(folder).as_posix() if path.is_relative_to(folder) else name


def recognise(path: Path, for_training: bool = False) -> DataFormat:
    """The one installed format that a file or folder is in."""
    formats = installed().of_kind(DataFormat)  # type: ignore[type-abstract]  # a kind to look up
    formats = [format_ for format_ in formats if for_training or not format_.made_up]
    fits = [format_ for format_ in formats if format_.recognises(path)]
    fits = [format_ for format_ in fits if not format_.gives_way] or fits
    if len(fits) == 1:
        return fits[0]()
    files = list_files(path, LABEL_SUFFIXES) if path.is_dir() else [path]
    if not fits and files and not any(file.stat().st_size for file in files):
        raise SlideboxError(f"{files[0]} is empty, and there are no other labels.")
    names = ", ".join(format_.name for format_ in fits or formats)
    doubt = "could be any of" if fits else "is recognised as none of"
    raise SlideboxError(
        f"{path} {doubt} these formats: {names}. Give the label file itself or a folder with one "
        "kind of labels, or name the format in a spec."
    )


def class_names(samples: Iterable[Sample]) -> list[str]:
    return sorted({str(label) for sample in samples for label in sample.labels if label})


def choose_label(samples: Sequence[Sample], wanted: str | None) -> str:
    """The class to detect."""
    names = class_names(samples)
    unnamed = "" in object_classes(samples)
    if wanted is None and len(names) > 1:
        raise SlideboxError(f"There are several classes; choose one of: {', '.join(names)}.")
    if wanted is not None and names and wanted not in names and not unnamed:
        raise SlideboxError(f"No box has the label '{wanted}'. {suggest(wanted, names)}")
    return wanted or (names[0] if names else "object")


def of_class(samples: Iterable[Sample], label: str) -> list[Sample]:
    """The samples with the boxes of one class. Other classes become background."""
    return [sample.of_classes(label) for sample in samples]
