"""The files of `cv2.HOGDescriptor.save`, in YAML or XML, as flat tables of numbers."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from xml.etree import ElementTree

from slidebox import SlideboxError, read_text

TYPE = "opencv-object-detector-hog"


def read_storage(path: Path) -> dict[str, list[float]]:
    import yaml

    text = read_text(path).lstrip()
    try:
        if text.startswith("<"):
            words = {
                item.tag: (item.text or "").split() for item in ElementTree.fromstring(text)[0]
            }
        else:
            # OpenCV's first line is not valid YAML. This loader builds only text, whatever the tag.
            loader = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
            (table,) = yaml.load(text.removeprefix("%YAML:1.0"), loader).values()
            words = {key: v if isinstance(v, list) else [v] for key, v in table.items()}
        return {key: [float(word) for word in values] for key, values in words.items()}
    except (
        ElementTree.ParseError,
        yaml.YAMLError,
        ValueError,
        TypeError,
        AttributeError,
        IndexError,
    ):
        raise SlideboxError(f"{path} is not a file of OpenCV's HOGDescriptor.") from None


def storage_bytes(table: Mapping[str, Sequence[float]], xml: bool) -> bytes:
    def words(values: Sequence[float]) -> list[str]:
        return [json.dumps(value) for value in values]

    if xml:
        items = [f"  <{key}>{chr(10).join(words(values))}</{key}>" for key, values in table.items()]
        lines = ['<?xml version="1.0"?>', "<opencv_storage>", f'<detector type_id="{TYPE}">']
        lines += [*items, "</detector>", "</opencv_storage>"]
    else:
        lines = ["%YAML:1.0", "---", f"detector: !!{TYPE}"]
        for key, values in table.items():
            listed = ",\n       ".join(words(values))
            lines.append(f"   {key}: {listed if len(values) == 1 else f'[ {listed} ]'}")
    return "\n".join([*lines, ""]).encode()
