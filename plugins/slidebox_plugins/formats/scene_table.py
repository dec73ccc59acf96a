"""Our own multi-view layout: a small TOML file, and a table of positions or of marked points."""

import csv
import io
import math
import re
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    DataFormat,
    Sample,
    SlideboxError,
    boxes_around,
    parameter,
    read_cameras,
    read_text,
    structure,
)
from slidebox.multiview import Camera, Rig, Views, triangulate
from slidebox_plugins.formats.common.splits import named_like, no_split, split_names
from slidebox_plugins.formats.common.values import number
from slidebox_plugins.formats.instants import Frames, instant, sound

type Vector = tuple[float, float, float]


@frozen(kw_only=True)
class Description:
    """Paths are relative to the file."""

    calibration: str
    frames: tuple[str, ...]
    table: str
    size: Vector = parameter(above=0)
    region: tuple[Vector, Vector] | None = None


@frozen(kw_only=True)
class SceneTable(DataFormat):
    """A scene.toml that names a calibration, a folder of frames per camera, and a CSV table.

    A row has a frame, and x, y and perhaps z, or the pixels u1, v1, u2, v2... in two or more views.
    """

    name = "scene-table"
    has_splits = True

    @classmethod
    def recognises(cls, path: Path) -> bool:
        try:
            return {"calibration", "frames", "table"} <= tomllib.loads(_text(path)).keys()
        except SlideboxError, ValueError, RecursionError:
            return False

    def splits(self, path: Path) -> list[str]:
        folder = path if path.is_dir() else path.parent
        return split_names(row.get("split", "") for _, row in _rows(folder / _scene(path).table))

    def read(self, path: Path, split: str | None, problems: list[str]) -> Iterable[Sample]:
        scene = _scene(path)
        folder = path if path.is_dir() else path.parent
        cameras = read_cameras(folder / scene.calibration)
        frames = Frames([folder / name for name in scene.frames], cameras)
        rig, table, size = Rig(frames.cameras, scene.region), folder / scene.table, scene.size
        floor = scene.region[0][2] if scene.region else 0.0

        instants: dict[str, list[tuple[Array, float, str]]] = {}
        for line, row in _of_split(list(_rows(table)), split, table):
            try:
                found = _object(row, rig.cameras, size, floor)
                instants.setdefault(row["frame"], []).extend(found)
            except ValueError as error:
                problems.append(f"{table}, line {line}: left out, since {error}.")
                instants.setdefault(row.get("frame", ""), [])
        for name, objects in instants.items():
            if not name:
                continue
            middles, headings, labels = (np.array([o[part] for o in objects]) for part in range(3))
            boxes = boxes_around(middles.reshape(-1, 3), np.array(size))
            kept = sound(boxes, rig.cameras, f"{table}, frame {name}", problems)
            views = Views(frames.of(name), rig)
            yield instant(views, boxes[kept], labels[kept], headings[kept])


def _scene(path: Path) -> Description:
    try:
        return structure(tomllib.loads(_text(path)), Description)
    except (SlideboxError, ValueError, RecursionError) as error:
        raise SlideboxError(f"{path}: {error}") from None


def _text(path: Path) -> str:
    file = path / "scene.toml" if path.is_dir() else path
    return read_text(file) if file.suffix.lower() == ".toml" else ""


def _rows(table: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's line number, and its cells that are not empty."""
    text = read_text(table).lstrip()
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
    try:
        header = [name.strip().lower() for name in next(reader, [])]
        if "frame" not in header or not ({"x", "y"} <= set(header) or "u2" in header):
            raise SlideboxError(
                f"{table} needs the column frame, and x and y or u1, v1, u2, v2 and so on."
            )
        for cells in reader:
            if row := {
                k: cell.strip() for k, cell in zip(header, cells, strict=False) if cell.strip()
            }:
                yield reader.line_num, row
    except csv.Error as error:
        raise SlideboxError(f"{table} is not a CSV table: {error}.") from None


def _of_split(
    rows: list[tuple[int, dict[str, str]]], split: str | None, table: Path
) -> list[tuple[int, dict[str, str]]]:
    """A frame is in a split whole, even if only one of its rows says so."""
    splits = {row["split"] for _, row in rows if "split" in row}
    wanted = named_like(split or "", splits)
    if split and not wanted:
        raise no_split(table, split, splits)
    frames = {row.get("frame") for _, row in rows if not split or row.get("split") in wanted}
    return [(line, row) for line, row in rows if row.get("frame") in frames]


def _object(
    row: dict[str, str], cameras: Sequence[Camera], size: Vector, floor: float
) -> list[tuple[Array, float, str]]:
    """The centre, heading and class of the row's object. A row with only a frame has none."""
    if "frame" not in row:
        raise ValueError("it names no frame")
    keys = filter(re.compile(r"[xyz]|[uv]\d{1,3}|heading").fullmatch, row)
    values = {key: number(row[key].replace(",", ".")) for key in keys}
    if not all(abs(value) < 1e15 for value in values.values()):
        raise ValueError("a number is not finite")
    heading = math.radians(values.pop("heading", math.nan))
    if not values:
        return []
    if {"x", "y"} <= values.keys():
        centre = np.array([values["x"], values["y"], values.get("z", floor + size[2] / 2)])
    else:
        centre = _marked(values, cameras, min(size))
    return [(centre, heading, row.get("label", ""))]


def _marked(values: dict[str, float], cameras: Sequence[Camera], width: float) -> Array:
    views = range(1, len(cameras) + 1)
    pixels = np.array([[values.get(f"{axis}{view}", np.nan) for axis in "uv"] for view in views])
    (point,), (miss,) = triangulate(cameras, pixels[None])
    if not np.isfinite(point).all():
        raise ValueError("it needs x and y, or a point in two views whose rays cross")
    if miss > width:
        raise ValueError(f"the rays of its points pass {miss:.3g} from where they come nearest")
    return np.asarray(point)
