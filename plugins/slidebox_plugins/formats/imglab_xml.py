"""The XML of dlib's imglab."""

from collections.abc import Iterable
from pathlib import Path

from attrs import frozen

from slidebox import Mark
from slidebox_plugins.formats.common.entries import Entry
from slidebox_plugins.formats.common.reading import leaving_out, read_xml
from slidebox_plugins.formats.common.values import flags, from_size, number
from slidebox_plugins.formats.one_file import OneFile


@frozen(kw_only=True)
class ImglabXml(OneFile):
    """dlib's imglab XML. As in dlib, boxes are on the image as stored, whatever its EXIF says."""

    name = "imglab"
    ignores_exif = True
    suffixes = (".xml",)
    signature = r"(?s)<dataset[\s>].*<images[\s>/]"

    def entries(self, file: Path, problems: list[str]) -> Iterable[Entry]:
        for image in read_xml(file).iter("image"):
            name, marks = image.get("file", "").strip(), []
            for item in image.iterfind("box"):
                with leaving_out(f"{file}: a box in {name} is", problems):
                    box = from_size(
                        [item.attrib[key] for key in ("left", "top", "width", "height")]
                    )
                    if number(item.get("angle", 0)):  # of the object, within an upright box
                        problems.append(f"{file}, {name}: the box {box} has an angle; not used.")
                    marks.append(Mark(box, item.findtext("label", "").strip(), *flags(item.get)))
            size = number(image.get("width") or 0), number(image.get("height") or 0)
            yield Entry(name, marks, size)
