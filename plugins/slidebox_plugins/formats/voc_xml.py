"""PASCAL VOC's XML, as LabelImg and many other tools write it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from attrs import frozen

from slidebox import DataFormat, ImageIndex, Mark, Sample, parameter
from slidebox.components import read_bytes
from slidebox.images import list_files
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    above,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.per_image import Labels, read_per_image
from slidebox_plugins.formats.common.reading import (
    content_lines,
    leaving_out,
    read_xml,
)
from slidebox_plugins.formats.common.splits import (
    named_like,
    no_split,
    of_split,
    split_names,
    splits_in,
)
from slidebox_plugins.formats.common.values import (
    corners,
    flags,
    from_size,
    named,
    number,
    rotated,
)

FOR_ONE_CLASS = re.compile(r".+_(?=(train|val|trainval|test)$)")
"""The start of a name such as cat_test.txt."""


@frozen(kw_only=True)
class VocXml(DataFormat):
    """PASCAL VOC XML: a file per image, with splits in ImageSets/Main."""

    name = "voc"
    has_splits = True

    images: str | None = parameter(None, IMAGES_HELP)
    origin: int = parameter(0, "The first pixel's number; 1 in VOC itself.", at_least=0, at_most=1)

    @classmethod
    def recognises(cls, path: Path) -> bool:
        return any_starts(path, ".xml", r"<annotation[\s>/]")

    def splits(self, path: Path) -> list[str]:
        if not (lists := _split_lists(path)):
            return splits_in(label_files(path, ".xml"), path, stems=False)
        names = split_names(FOR_ONE_CLASS.sub("", name) for name in lists)
        return [name for name in names if name != "trainval" or not {"train", "val"} <= set(names)]

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files, images = label_files(path, ".xml"), images_near(path, self.images)
        read = partial(self._labels, problems)
        if split is None or not (lists := _split_lists(path)):
            files = of_split(files, path, split, stems=False)
            return read_per_image(files, images, read, problems, path.is_dir())
        wanted = named_like(split, lists) or {
            name for name in lists if named_like(split, [FOR_ONE_CLASS.sub("", name)])
        }
        if not wanted:
            raise no_split(path, split, self.splits(path))
        listed = {
            file
            for name in sorted(wanted)
            for own in lists[name]
            for file in _listed(own, files, problems)
        }
        return read_per_image([f for f in files if f in listed], images, read, problems, False)

    def _labels(self, problems: list[str], file: Path) -> Labels:
        root = read_xml(file) if read_bytes(file).strip() else Element("annotation")
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        marks = []
        for item in root.iterfind("object"):
            with leaving_out(f"{file}: a box is", problems):
                marks.append(
                    named(self._shape(item), item.findtext("name", ""), *flags(item.findtext))
                )
        width, height = (number(root.findtext(f"size/{tag}") or "0") for tag in ("width", "height"))
        name, folder = (root.findtext(tag, "").strip() for tag in ("filename", "folder"))
        return Labels(marks, (width, height), name, folder)

    def _shape(self, item: Element) -> Mark:
        if (turned := item.find("robndbox")) is not None:  # roLabelImg's
            box = from_size([turned.findtext(tag) for tag in ("cx", "cy", "w", "h")], centred=True)
            return rotated(box, math.degrees(number(turned.findtext("angle"))))
        texts = [item.findtext(f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
        rotation = item.findtext("attributes/attribute[name='rotation']/value")  # CVAT's
        return rotated(corners(texts, self.origin), rotation)


def _split_lists(path: Path) -> dict[str, list[Path]]:
    """By name. VOCdevkit has one of each for each year."""
    lists = defaultdict(list)
    if path.is_dir():
        for folder in [
            *sorted(path.glob("**/ImageSets/Main")),
            *above(path).glob("ImageSets/Main"),
        ]:
            for file in list_files(folder, {".txt"}):
                lists[file.stem].append(file)
    return lists


def _listed(listing: Path, files: Sequence[Path], problems: list[str]) -> list[Path]:
    """The label files that a list names, of those in its own set."""
    root = next(folder for folder in listing.parents if folder.name == "ImageSets").parent.resolve()
    own = {folder for folder in {f.parent for f in files} if folder.resolve().is_relative_to(root)}
    # Lists name label files as labels name images, so the same rule finds them.
    index = ImageIndex(root, [file for file in files if file.parent in own or not own])
    stems = {file.stem for file in index.images}
    # A list for one class adds whether the image shows it. All its images are in the split.
    names = [
        line if line in stems else re.sub(r"\s+(-1|0|1)$", "", line)
        for _, line in content_lines(listing)
    ]
    found = index.find_all(names)
    problems += [
        f"{listing}: '{name}' has no label file, or several."
        for name, file in found.items()
        if not isinstance(file, Path)
    ]
    return [file for file in found.values() if isinstance(file, Path)]
