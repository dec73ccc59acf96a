"""`slidebox import` and `slidebox export`."""

import os
from pathlib import Path
from typing import Any

from slidebox.detectors.converter import Converter
from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector
from slidebox.support.outputs import refuse_to_replace, write_whole
from slidebox.tables import structure


def import_model(
    converter: str,
    file: str | os.PathLike[str],
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Detector:
    """Read another library's detector, and save it to `out` if that is given."""
    detector = structure({"name": converter, **options}, Converter).read(Path(file))
    if out is not None:
        detector.save(out)
    return detector


def export_model(
    converter: str, model: Detector | str | os.PathLike[str], out: str | os.PathLike[str]
) -> None:
    """Write a detector in another library's format."""
    writer, path = structure(converter, Converter), Path(out)
    content = writer.write(as_detector(model).single(), path.suffix)
    if path.exists() and not (path.is_file() and writer.wrote(path)):
        raise refuse_to_replace(path)
    write_whole({path: content})
