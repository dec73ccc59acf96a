"""Reading label files, and going on past a fault."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from slidebox import Sample, SlideboxError, read_text
from slidebox.components import read_bytes

WRONG_SHAPE = (LookupError, TypeError, AttributeError, ArithmeticError)
"""What parsed JSON raises when it is not laid out as its format says."""


def read_xml(file: Path) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(read_bytes(file).lstrip())
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"it is not valid XML: {error}") from None


def read_json(file: Path) -> Any:
    try:
        return json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON: {error}") from None


def content_lines(file: Path) -> Iterator[tuple[int, str]]:
    """Each line that is neither blank nor a comment, stripped, with its number."""
    for number, line in enumerate(map(str.strip, read_text(file).splitlines()), 1):
        if line and not line.startswith("#"):
            yield number, line


@contextmanager
def leaving_out(what: str, problems: list[str]) -> Iterator[None]:
    """Note a fault in one file, line or box, and go on with the next."""
    try:
        yield
    except (SlideboxError, OSError, ValueError, *WRONG_SHAPE) as error:
        problems.append(f"{what} left out, since {reason(error)}.")


def reason(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it lacks {error}"
    if isinstance(error, WRONG_SHAPE):
        return "it is not laid out as its format says"
    return str(error).rstrip(".")


def add_once(samples: dict[str, Sample], sample: Sample) -> None:
    """A second copy could end up on both sides of a validation."""
    if samples.setdefault(sample.name, sample) is not sample:
        raise ValueError(f"{sample.name} is labelled a second time")
