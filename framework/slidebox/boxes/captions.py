"""Colours for classes, and captions that keep clear of each other."""

import colorsys
import math
from collections.abc import Iterable

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from slidebox.support.arrays import Array

GREEN = "#00e676"


def class_colour(number: int) -> str:
    """Green for the first. Steps of the golden angle keep any number of hues apart."""
    rgb = colorsys.hsv_to_rgb((0.42 + 0.381966 * number) % 1, (0.7, 0.4)[number // 8 % 2], 1)
    return "#" + bytes(round(255 * part) for part in rgb).hex() if number else GREEN


def write_captions(
    canvas: Image.Image, captions: Iterable[tuple[Array, str, str]], size: int
) -> None:
    """Write each text, in its colour, at the first free place by its box, or else not at all."""
    pen, font = ImageDraw.Draw(canvas), ImageFont.load_default(size=size)
    taken, height = np.zeros(canvas.size[::-1], bool), size + size // 3
    for box, text, colour in captions:
        width = math.ceil(pen.textlength(text := " ".join(text.split()), font)) + 2
        left, top, _, bottom = map(round, box.tolist())
        x = max(min(left, canvas.width - width), 0)
        further = (edge + row * height for row in (1, -2, 2, -3) for edge in (max(top, 0), bottom))
        for y in (top - height, top, bottom, *further):
            y = max(min(y, canvas.height - height), 0)
            if not (place := taken[y : y + height, x : x + width]).any():
                place[:] = True
                pen.text((x + 1, y), text, colour, font, stroke_width=1, stroke_fill="black")
                break
