"""Detections as a data set, in YOLO's or VOC's layout, to correct and to train on."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import count, groupby
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from slidebox.commands.search import Searched
from slidebox.core.detections import Detections
from slidebox.data.frames import frames_of
from slidebox.images.decode import viewable
from slidebox.images.files import SUFFIXES
from slidebox.reports.drawing import drawn_file
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.support.escaping import printable
from slidebox.support.outputs import require_writable, write_whole
from slidebox.support.progress import log
from slidebox.support.text import read_bytes
from slidebox.support.words import counted


def write_label_folder(
    results: Iterable[tuple[Searched, Detections]],
    folder: Path,
    yolo: bool,
    classes: Sequence[str],
    turned: bool,
) -> None:
    """A copy of each image, and a label file with its boxes."""
    # An earlier set may hold corrections, and number its classes in another way.
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise SlideboxError(f"{folder} is in the way. Give -o a new or empty folder.")
    require_writable(folder)
    taken = {"classes"}
    for searched, found, path, content in _with_images(results):
        stem = re.sub(r"[^\w.-]", "_", path.stem).lstrip(".") or "image"
        stems = (f"{stem}-{copy}" if copy > 1 else stem for copy in count(1))
        stem = next(each for each in stems if each.casefold() not in taken)
        assert searched.size
        name, size, found = stem + path.suffix, searched.size, found.clipped(*searched.size)
        if yolo:
            files = {f"images/{name}": content, f"labels/{stem}.txt": _yolo(found, size, classes)}
            files |= _yolo_classes(classes, turned) if len(taken) == 1 else {}
        else:
            files = {
                f"JPEGImages/{name}": content,
                f"Annotations/{stem}.xml": _voc(found, size, name),
            }
        write_whole({folder / key: value for key, value in files.items()})
        taken.add(stem.casefold())
    log.info("Wrote %s with labels to %s.", counted(len(taken) - 1, "image"), folder)


def _with_images(
    results: Iterable[tuple[Searched, Detections]],
) -> Iterator[tuple[Searched, Detections, Path, bytes]]:
    """Each with a name and the content of an image file. Frames are decoded a second time."""

    def file_of(result: tuple[Searched, Detections]) -> Path:
        source, frame = result[0].source, result[0].frame
        return Path(source if frame is None else source.removesuffix(f"#{frame}"))

    for file, own in groupby(results, file_of):
        frames: Iterator[tuple[int, Array]] = iter(())
        last = math.inf
        for searched, found in own:
            if searched.frame is not None:
                if searched.frame <= last:  # the first, or the file was given twice
                    frames = enumerate(frames_of(file))
                last, name = searched.frame, f"{file.stem}-{searched.frame:06}.jpg"
                pixels = next(pixels for number, pixels in frames if number == last)
                yield searched, found, Path(name), drawn_file(viewable(pixels), name)
            elif file.suffix.lower() in SUFFIXES:
                yield searched, found, file, read_bytes(file)
            else:
                yield searched, found, Path(f"{file.stem}.png"), drawn_file(viewable(file), ".png")


def _yolo_classes(classes: Sequence[str], turned: bool) -> dict[str, bytes]:
    names = json.dumps(list(classes), ensure_ascii=False)  # which is YAML too
    return {
        "data.yaml": (f"train: images\nnames: {names}\n" + "task: obb\n" * turned).encode(),
        "labels/classes.txt": "".join(f"{printable(name)}\n" for name in classes).encode(),
    }


def _yolo(found: Detections, size: tuple[int, int], classes: Sequence[str]) -> bytes:
    if found.corners is None:
        low, high = found.boxes[:, :2] / size, found.boxes[:, 2:] / size
        rows = np.hstack([(low + high) / 2, high - low])
    else:
        rows = (found.corners / size).clip(0, 1).reshape(-1, 8)
    lines = (
        f"{classes.index(label)} {' '.join(f'{value:.6f}' for value in row)}\n"
        for label, row in zip(found.labels, rows, strict=True)
    )
    return "".join(lines).encode()


def _voc(found: Detections, size: tuple[int, int], name: str) -> bytes:
    def add(parent: ElementTree.Element, **values: object) -> None:
        for tag, value in values.items():
            child = ElementTree.SubElement(parent, tag)
            if isinstance(value, dict):
                add(child, **value)
            else:
                child.text = printable(str(value))

    root = ElementTree.Element("annotation")
    add(root, folder="JPEGImages", filename=name, size={"width": size[0], "height": size[1]})
    for one, outline in zip(found, found.outlines.tolist(), strict=True):
        corners = dict(zip(("xmin", "ymin", "xmax", "ymax"), map(round, one.box), strict=True))
        item: dict[str, object] = {"name": one.label, "difficult": 0, "bndbox": corners}
        if found.geometry.turns:  # as in roLabelImg, whose radians go clockwise
            x1, y1, x2, y2, angle = outline
            turned = (x1 + x2) / 2, (y1 + y2) / 2, x2 - x1, y2 - y1, math.radians(-angle % 360)
            values = zip(("cx", "cy", "w", "h", "angle"), turned, strict=True)
            item |= {"type": "robndbox", "robndbox": {tag: round(v, 4) for tag, v in values}}
        add(root, object=item)
    ElementTree.indent(root)
    return bytes(ElementTree.tostring(root, "utf-8")) + b"\n"
