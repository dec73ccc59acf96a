"""PASCAL VOC's XML, as LabelImg and many other tools write it."""

import math
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from xml.etree.ElementTree import Element

from attrs import frozen

from slidebox import (
    DataFormat,
    ImageIndex,
    Mark,
    Sample,
    labelled_image,
    list_files,
    parameter,
    read_bytes,
    read_text,
)
from slidebox_plugins.formats.common.finding import (
    IMAGES_HELP,
    any_starts,
    images_near,
    label_files,
)
from slidebox_plugins.formats.common.reading import leaving_out, read_each, read_labelled, read_xml
from slidebox_plugins.formats.common.splits import (
    named_like,
    no_split,
    of_split,
    split_names,
    splits_in,
)
from slidebox_plugins.formats.common.values import (
    Corners,
    corners,
    flag,
    from_size,
    number,
    upright,
)


@frozen(kw_only=True)
class VocXml(DataFormat):
    """PASCAL VOC XML: a file per image, with splits in ImageSets/Main. `difficult` is ignored."""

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
        # A list such as cat_test.txt is for one class, and trainval is two splits together.
        names = split_names(lists)
        names = [name for name in names if not re.search(r"_(train|val|trainval|test)$", name)]
        return [name for name in names if name != "trainval" or not {"train", "val"} <= set(names)]

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files, images = label_files(path, ".xml"), images_near(path, self.images)
        read = partial(self._sample, images, problems)
        if split is None or not (lists := _split_lists(path)):
            return read_labelled(path, of_split(files, path, split, False), images, read, problems)
        if not (wanted := named_like(split, lists)):
            raise no_split(path, split, lists)
        stems = {
            line.strip() for name in wanted for line in read_text(lists[name]).splitlines()
        } - {""}
        absent = sorted(stems - {file.stem for file in files})
        problems += [f"{path}: '{stem}' of the split '{split}' has no labels." for stem in absent]
        return read_each([file for file in files if file.stem in stems], read, problems)

    def _sample(self, images: ImageIndex, problems: list[str], file: Path) -> Sample:
        root = read_xml(file) if read_bytes(file).strip() else Element("annotation")
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        marks = []
        for item in root.iterfind("object"):
            with leaving_out(f"{file}: a box is", problems):
                box = self._box(item, str(file), problems)
                ignored = flag(item.findtext("difficult"))
                marks.append(Mark(box, item.findtext("name", "").strip(), ignored))
        width, height = (number(root.findtext(f"size/{tag}") or "0") for tag in ("width", "height"))
        # The file's own name comes first: renaming files leaves <filename> behind.
        image = images.find(str(file), root.findtext("filename", "").strip())
        return labelled_image(image, marks, file, problems, (width, height))

    def _box(self, item: Element, where: str, problems: list[str]) -> Corners:
        if (turned := item.find("robndbox")) is not None:  # roLabelImg's
            box = from_size([turned.findtext(tag) for tag in ("cx", "cy", "w", "h")], centred=True)
            return upright(box, math.degrees(number(turned.findtext("angle"))), where, problems)
        texts = [item.findtext(f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
        rotation = item.findtext("attributes/attribute[name='rotation']/value")  # CVAT's
        return upright(corners(texts, self.origin), rotation, where, problems)


def _split_lists(path: Path) -> dict[str, Path]:
    if not path.is_dir():
        return {}
    folders = [*path.glob("**/ImageSets/Main"), *(path / "..").glob("ImageSets/Main")]
    return {file.stem: file for folder in folders for file in list_files(folder, {".txt"})}
