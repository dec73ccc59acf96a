"""Pairing YOLO's text files with their images, split by split."""

import contextlib
import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from attrs import frozen

from slidebox import DataFormat, ImageIndex, Sample, SlideboxError, labelled_image, parameter
from slidebox.images import image_size, list_images
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
    required,
    start_of,
    without_labels,
)
from slidebox_plugins.formats.common.per_image import images_in
from slidebox_plugins.formats.common.reading import add_once, content_lines, leaving_out
from slidebox_plugins.formats.common.splits import USUAL_SPLITS, of_split
from slidebox_plugins.formats.common.values import scaled
from slidebox_plugins.formats.yolo.rows import LongRows, judge, parse_row, shape_of
from slidebox_plugins.formats.yolo.settings import (
    YAML,
    Settings,
    describes_set,
    read_settings,
    settings_near,
)

FRACTION = r"[ \t]+-?(0?[.,]\d+|[01]([.,]\d+)?|\d\.\d+[eE]-\d+)"
LINE = rf"(^|[\r\n])[ \t]*\d+(\.0*)?(?![ \t01]*([\r\n]|$))({FRACTION}){{4}}(\s|$)"


class Layout(NamedTuple):
    settings: Settings
    root: Path
    text_files: list[Path]
    images: ImageIndex


@frozen(kw_only=True)
class Yolo(DataFormat):
    """YOLO: a text file per image, with names in data.yaml. An image without one is background."""

    name = "yolo"
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return describes_set(path) or any_starts(path, ".txt", LINE)

    def splits(self, path: Path) -> list[str]:
        layout, found = self._layout(path), []
        for split in USUAL_SPLITS if layout.root.is_dir() else ():
            with contextlib.suppress(SlideboxError):
                _images_of(split, layout, [])
                found.append(split)
        return found

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        settings, root, text_files, images = layout = self._layout(path)
        stems = {name.casefold() for image in images.images for name in (image.stem, image.name)}
        # Other text files lie among them: READMEs, class names and lists of images.
        files = [
            f for f in text_files if f.stem.casefold() in stems or re.search(LINE, start_of(f))
        ]
        by_place = images.find_by_place(file.with_suffix("") for file in files)
        found = {file: by_place[file.with_suffix("")] for file in files}
        taken = images_in(found.values())
        if split is None:
            samples = _samples(found, settings, problems)
            bare = without_labels(images, samples, taken) if root.is_dir() else []
        else:
            chosen = _images_of(split, layout, problems)
            # A label file whose image is missing is listed with the files around it.
            folders = {file.parent for file in files if found[file] in chosen}
            own = {
                file: image
                for file, image in found.items()
                if image in chosen or (image not in taken and file.parent in folders)
            }
            samples = _samples(own, settings, problems)
            bare = [image for image in images.images if image in chosen and image not in taken]
        # The label file of an image that two could claim is not missing.
        doubtful = {f.stem for f in files if "could be" in str(found[f]) and found[f] not in taken}
        if bare := [image for image in bare if image.stem not in doubtful]:
            problems.append(
                f"{root}: images with no label file are background, as in YOLO: "
                f"{', '.join(image.name for image in bare[:5])}"
                f"{f' and {len(bare) - 5} more' if len(bare) > 5 else ''}."
            )
        return [*samples, *(Sample(str(image), image) for image in bare)]

    def _layout(self, path: Path) -> Layout:
        described = path.is_file() and path.suffix.lower() in YAML
        settings = read_settings(path) if described else settings_near(path)
        folders = settings.folders()
        if described and not folders:
            raise SlideboxError(
                f"{path} gives the path '{settings.table['path']}', which is not there."
            )
        if not described and not (folders and all(_within(folder, path) for folder in folders)):
            folders = [path]
        files = [file for folder in folders for file in label_files(folder, ".txt")]
        if len(folders) == 1:
            return Layout(settings, folders[0], files, images_near(folders[0], self.images))
        root = Path(os.path.commonpath([folder.resolve() for folder in folders]))
        if settings.root and all(_within(folder, settings.root) for folder in folders):
            root = settings.root
        if self.images is not None:
            return Layout(settings, root, files, images_near(root, self.images))
        images = [image for folder in folders for image in list_images(folder)]
        return Layout(settings, root, files, ImageIndex(root, images))


def _within(path: Path, folder: Path) -> bool:
    return Path(os.path.abspath(path)).is_relative_to(os.path.abspath(folder))  # noqa: PTH100


def _samples(
    found: Mapping[Path, Path | SlideboxError], settings: Settings, problems: list[str]
) -> list[Sample]:
    rows: dict[Path, dict[int, tuple[int, list[float]]]] = {}
    for file in found:
        with leaving_out(f"{file}:", problems):
            lines, rows[file] = list(content_lines(file)), {}
            for index, line in lines:
                with leaving_out(f"{file}, line {index}:", problems):
                    rows[file][index] = parse_row(line)
    long_rows = judge([values for own in rows.values() for _, values in own.values()])
    if "kpt_shape" in settings.table:
        long_rows = LongRows.BOX_FIRST
    elif long_rows == LongRows.UNKNOWN and settings.table.get("task") in ("segment", "obb"):
        long_rows = LongRows.POLYGON

    samples: dict[str, Sample] = {}
    for file, own in rows.items():
        with leaving_out(f"{file}:", problems):
            image, marks = required(found[file]), []
            size = image_size(image)
            for index, (kind, values) in own.items():
                with leaving_out(f"{file}, line {index}:", problems):
                    if settings.names and str(kind) not in settings.names:
                        raise ValueError(f"the class {kind} has no name")
                    label = settings.names.get(str(kind), str(kind))
                    marks.append(scaled(shape_of(values, long_rows), *size)._replace(label=label))
            add_once(samples, labelled_image(image, marks, file, problems))
    return list(samples.values())


def _images_of(split: str, layout: Layout, problems: list[str]) -> set[Path]:
    """By the folders or the lists that data.yaml names, else by the name of a list or a folder."""
    settings, root, _, images = layout
    places = [place for place in settings.places(split) if place.is_file() or _within(place, root)]
    chosen: set[Path] = set()
    for place in places or [root / f"{split}.txt"]:
        if place.is_file():
            listed = images.find_all((line for _, line in content_lines(place)), place.parent)
            chosen |= images_in(listed.values())
            problems += [f"{place}: {e}." for e in listed.values() if isinstance(e, SlideboxError)]
        else:
            chosen |= {image for image in images.images if _within(image, place)}
    below = [image for image in images.images if root in image.parents]
    return chosen & set(images.images) or set(of_split(below, root, split, stems=False))
