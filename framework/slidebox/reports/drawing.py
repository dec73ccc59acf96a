"""Drawings as files, and parts of images to show."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from PIL import Image

from slidebox.images.decode import ImageLike
from slidebox.images.picture import Picture
from slidebox.images.video import is_video
from slidebox.support.arrays import Array


def drawing_names(paths: Sequence[Path], pages: Mapping[Path, int]) -> list[str]:
    """A different plain file name for each input or page, so that none lands outside the folder."""
    names, taken = [], set()
    copies: Counter[str] = Counter()
    for path in paths:
        suffix = path.suffix if path.suffix.lower() in (".jpg", ".jpeg", ".png") else ".png"
        suffix = ".mp4" if is_video(path) else suffix
        for page in [f"-page{number}" for number in range(pages.get(path, 0))] or [""]:
            name = first = f"{path.stem}{page}{suffix}"
            while name.casefold() in taken:
                copies[first] += 1
                name = f"{path.stem}{page}-{copies[first] + 1}{suffix}"
            taken.add(name.casefold())
            names.append(name)
    return names


def drawn_file(drawing: Image.Image, name: str) -> bytes:
    kind = "PNG" if name.lower().endswith(".png") else "JPEG"
    drawing.save(file := io.BytesIO(), kind, quality=90, compress_level=1)
    return file.getvalue()


def cut_out(image: ImageLike, corner: Array, size: Array, step: float) -> Image.Image:
    """A part of the image in RGB, with `step` of its pixels to one. It may pass the edge."""
    width, height = (max(1, round(side / step)) for side in size)
    planes = Picture(image).sample((corner[0], corner[1]), (step, step), (width, height))
    return Image.merge("RGB", [Image.fromarray(planes[c % len(planes)]) for c in range(3)])
