"""PASCAL VOC's XML, as LabelImg and many other tools write it."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from attrs import frozen

from slidebox import (
    DataFormat,
    ImageIndex,
    Mark,
    Sample,
    SlideboxError,
    labelled_image,
    list_files,
    parameter,
    read_bytes,
    read_text,
    suggest,
)
from slidebox_plugins.formats.common import (
    IMAGES_HELP,
    corners,
    images_near,
    label_files,
    number,
    read_each,
    start_of_first,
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
        start = start_of_first(path, ".xml")
        return b"<annotation" in start and b"<annotations" not in start

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        files = label_files(path, ".xml")
        if split is not None:
            stems = _split(path, split)
            files = [file for file in files if file.stem in stems]
            absent = sorted(stems - {file.stem for file in files})
            problems += [
                f"{path}: '{stem}' of the split '{split}' has no labels." for stem in absent
            ]
        return read_each(
            files, partial(self._sample, images_near(path, self.images), problems), problems
        )

    def _sample(self, images: ImageIndex, problems: list[str], file: Path) -> Sample:
        try:
            root = ElementTree.fromstring(read_bytes(file).lstrip())
        except (ElementTree.ParseError, LookupError) as error:
            raise ValueError(f"it is not valid XML: {error}") from None
        if root.tag != "annotation":
            raise ValueError(f"it holds <{root.tag}>, not <annotation>")
        marks = []
        for item in root.iterfind("object"):
            texts = [item.findtext(f"bndbox/{tag}") for tag in ("xmin", "ymin", "xmax", "ymax")]
            difficult = item.findtext("difficult", "").strip().lower() in ("1", "true")
            try:
                marks.append(
                    Mark(corners(texts, self.origin), item.findtext("name", "").strip(), difficult)
                )
            except ValueError as error:
                problems.append(f"{file}: a box is left out, since {error}.")
        width, height = (number(root.findtext(f"size/{tag}") or "0") for tag in ("width", "height"))
        # The file's own name comes first: renaming files leaves <filename> behind.
        image = images.find(str(file), root.findtext("filename", "").strip())
        return labelled_image(image, marks, file, problems, (width, height))


def _split(path: Path, split: str) -> set[str]:
    roots = [path, path / ".."] if path.is_dir() else []
    folders = [
        folder
        for root in roots
        for folder in root.glob("**/ImageSets/Main" if root is path else "ImageSets/Main")
    ]
    lists = {file.stem: file for folder in folders for file in list_files(folder, {".txt"})}
    if split not in lists:
        raise SlideboxError(f"{path} has no split '{split}'. {suggest(split, lists)}")
    return {line.strip() for line in read_text(lists[split]).splitlines()} - {""}
