"""Calibration files as nested tables, whatever their syntax."""

import json
import tomllib
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from slidebox.support.text import read_text

SUFFIXES = {".json", ".toml", ".txt", ".xml", ".yaml", ".yml"}


def read_table(path: Path) -> Any:
    """Keys are in lower case. A text file gives a list of its words. Raises `ValueError`."""
    import yaml

    text, suffix = read_text(path).strip(), path.suffix.lower()
    try:
        if suffix == ".xml":
            return _plain(_of_element(ElementTree.fromstring(text)))
        if suffix in (".yml", ".yaml"):
            # OpenCV's first line is not valid YAML. This loader builds only text, whatever the tag.
            text = text.removeprefix("%YAML:1.0")
            if any(isinstance(token, yaml.AliasToken) for token in yaml.scan(text)):
                raise ValueError("it has YAML aliases, which can expand without bound")
            return _plain(yaml.load(text, yaml.BaseLoader))
        if suffix in (".json", ".toml"):
            return _plain((json if suffix == ".json" else tomllib).loads(text))
    except (ElementTree.ParseError, yaml.YAMLError, LookupError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from None
    return text.split()


def _of_element(element: ElementTree.Element) -> Any:
    table = element.attrib | {child.tag: _of_element(child) for child in element}
    return table or (element.text or "").split()


def _plain(value: Any) -> Any:
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if not isinstance(value, dict):
        return value
    if {"rows", "cols", "data"} <= value.keys():  # an OpenCV matrix
        return value["data"]
    return {key.lower(): _plain(item) for key, item in value.items()}
