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
    """Read another library's detector.

    Parameters
    ----------
    converter
        The name of its format, such as "opencv-hog".
    file
        The other library's file.
    out
        Where to save the model, if anywhere.
    **options
        The converter's parameters, such as `label`.

    Returns
    -------
    Detector

    Examples
    --------
    >>> slidebox.export_model("opencv-hog", "model.slidebox", "ring.yml")
    >>> slidebox.import_model("opencv-hog", "ring.yml", label="ring").labels
    ('ring',)
    """
    detector = structure({"name": converter, **options}, Converter).read(Path(file))
    if out is not None:
        detector.save(out)
    return detector


def export_model(
    converter: str,
    model: Detector | str | os.PathLike[str],
    out: str | os.PathLike[str],
    **options: Any,
) -> None:
    """Write a detector in another library's format.

    Parameters
    ----------
    converter
        The name of the format: "onnx" or "opencv-hog".
    model
        A detector, its file, or a bundled model's name.
    out
        The file to write. Only an earlier export is replaced.
    **options
        The converter's parameters, such as the `size` of the images that a graph takes.

    Returns
    -------
    None

    Examples
    --------
    >>> slidebox.export_model("opencv-hog", "model.slidebox", "model.xml")
    >>> slidebox.export_model("onnx", "model.slidebox", "model.onnx", size=(640, 480))
    """
    writer, path = structure({"name": converter, **options}, Converter), Path(out)
    content = writer.export(as_detector(model), path.suffix)
    if path.exists() and not (path.is_file() and writer.wrote(path)):
        raise refuse_to_replace(path)
    write_whole({path: content})
