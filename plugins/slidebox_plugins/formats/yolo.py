"""YOLO's text files, as Darknet, Ultralytics and Roboflow lay them out."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

import yaml
from attrs import frozen

from slidebox import (
    DataFormat,
    ImageIndex,
    Mark,
    Sample,
    SlideboxError,
    image_size,
    labelled_image,
    parameter,
    read_text,
)
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
    start_of,
    without_labels,
)
from slidebox_plugins.formats.common.reading import content_lines, leaving_out, read_each
from slidebox_plugins.formats.common.splits import USUAL_SPLITS, of_split, split_key
from slidebox_plugins.formats.common.values import around, from_size, number, scaled

FRACTION = r"[ \t]+-?(0?[.,]\d+|[01]([.,]\d+)?|\d\.\d+[eE]-\d+)"
LINE = rf"(^|[\r\n])[ \t]*\d+(\.0*)?(?![ \t01]*([\r\n]|$))({FRACTION}){{4}}(\s|$)"
NAMES_KEY = r"(^|[\r\n])names\s*:"
YAML = ".yaml", ".yml"
NAME_FILES = "classes.txt", "obj.names", "classes.names", "_darknet.labels", "labels.txt"


@frozen(kw_only=True)
class Yolo(DataFormat):
    """YOLO: a text file per image, with names in data.yaml. An image without one is background."""

    name = "yolo"
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        if path.is_file() and path.suffix.lower() in YAML:
            return bool(re.search(NAMES_KEY, start_of(path)))
        return any_starts(path, ".txt", LINE)

    def splits(self, path: Path) -> list[str]:
        described = path.is_file() and path.suffix.lower() in YAML
        root = path.parent if described else path
        if not root.is_dir():
            return []
        settings = _settings(path) if described else _settings_near(root)
        images, found = _images(root, self.images), []
        for split in USUAL_SPLITS:
            with contextlib.suppress(SlideboxError):
                _images_of(split, settings, root, images)
                found.append(split)
        return found

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        described = path.is_file() and path.suffix.lower() in YAML
        root = path.parent if described else path
        settings = _settings(path) if described else _settings_near(root)
        images = _images(root, self.images)
        names = _class_names(settings)
        stems = {image.stem.casefold() for image in images.images}
        # Other text files lie among them: READMEs, class names and lists of images.
        files = [
            file
            for file in label_files(root, ".txt")
            if file.stem.casefold() in stems or re.search(LINE, start_of(file))
        ]

        def sample(file: Path) -> Sample:
            image, marks = images.find(str(file)), []
            size = image_size(image)
            for index, line in content_lines(file):
                with leaving_out(f"{file}, line {index}:", problems):
                    marks.append(_mark(line, names, size, "kpt_shape" in settings))
            return labelled_image(image, marks, file, problems)

        if split is None:
            samples = read_each(files, sample, problems)
            bare = without_labels(images, samples, files) if root.is_dir() else []
        else:
            chosen = _images_of(split, settings, root, images)
            files = [file for file in files if _image_of(file, images) in chosen]
            samples, stems = read_each(files, sample, problems), {f.stem.casefold() for f in files}
            bare = [i for i in images.images if i in chosen and i.stem.casefold() not in stems]
        if bare:
            problems.append(
                f"{root}: images with no label file are background, as in YOLO: "
                f"{', '.join(image.name for image in bare[:5])}"
                f"{f' and {len(bare) - 5} more' if len(bare) > 5 else ''}."
            )
        return [*samples, *(Sample(str(image), image) for image in bare)]


def _mark(line: str, names: Mapping[str, str], size: tuple[int, int], keypoints: bool) -> Mark:
    # Spaces part the values and all are under 2, so a comma can only be a decimal one.
    kind, *values = (number(text.replace(",", ".")) for text in line.split())
    if len(values) < 4 or not kind.is_integer():
        raise ValueError("it is not a class number and four fractions")
    if keypoints or len(values) % 2 or len(values) == 4:  # a score or key points may follow
        values, box = values[:4], from_size(values[:4], centred=True)
    else:
        box = around(zip(values[::2], values[1::2], strict=True))
    if max(values) > 2:
        raise ValueError("its numbers are not fractions of the image's size")
    if (key := str(int(kind))) not in names and names:
        raise ValueError(f"the class {key} has no name")
    return Mark(scaled(box, *size), names.get(key, key))


def _settings(file: Path) -> dict[str, Any]:
    try:
        # As text, or a class called "no" would become False.
        settings = yaml.load(read_text(file), yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise SlideboxError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(settings, dict) or not isinstance(settings.get("names"), list | dict):
        raise SlideboxError(f"{file} must list the classes under `names`.")
    return settings


def _settings_near(path: Path) -> dict[str, Any]:
    """From the nearest data.yaml or list of names: in the folder, below it or just above it."""
    folder = (path if path.is_dir() else path.parent).resolve()
    below = [other for other in sorted(folder.iterdir()) if other.is_dir()]
    for place in (folder, *below, *folder.parents[:2]):
        for file in sorted(place.glob("*.y*ml")):
            if re.search(NAMES_KEY, start_of(file)):
                return _settings(file)
        for file in (place / name for name in NAME_FILES):
            if file.is_file():
                return {"names": read_text(file).strip().splitlines()}
    return {"names": []}


def _class_names(settings: Mapping[str, Any]) -> dict[str, str]:
    names = settings["names"]
    pairs = names.items() if isinstance(names, dict) else enumerate(names)
    return {str(key): name.strip() for key, name in pairs if isinstance(name, str)}


def _images(root: Path, given: str | None) -> ImageIndex:
    folder = root if root.is_dir() else root.parent
    beside = folder.parent.parent / "images" / folder.name  # for labels/train
    if given is None and folder.parent.name == "labels" and beside.is_dir():
        return ImageIndex(beside)
    return images_near(root, given)


def _image_of(file: Path, images: ImageIndex) -> Path | None:
    try:
        return images.find(str(file))
    except SlideboxError:
        return None


def _images_of(
    split: str, settings: Mapping[str, Any], root: Path, images: ImageIndex
) -> set[Path]:
    """By the folders or the lists that data.yaml names, else by the name of a list or a folder."""
    named = [value for key, value in settings.items() if split_key(key) == split_key(split)]
    entries = [each for v in named for each in (v if isinstance(v, list) else [v])]
    chosen: set[Path | None] = set()
    for entry in [each for each in entries if isinstance(each, str)] or [f"{split}.txt"]:
        # It was written on another machine, so its longest tail that exists here is taken.
        parts = [part for part in PureWindowsPath(entry).parts if part.strip("./\\")]
        tails = (root.joinpath(*parts[start:]) for start in range(len(parts)))
        found = next(filter(os.path.exists, tails), None)
        if found and found.is_file():
            lines = filter(None, map(str.strip, read_text(found).splitlines()))
            chosen |= {_image_of(Path(line), images) for line in lines}
        elif found and (len(parts) == 1 or found != root / "images"):
            chosen |= {image for image in images.images if found in image.parents}
    below = [image for image in images.images if root in image.parents]
    return set(filter(None, chosen)) or set(of_split(below, root, split, stems=False))
