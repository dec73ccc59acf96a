"""Local contrast normalisation, which spares a small network from learning about light."""

import numpy as np

from slidebox import Array, Floats, inner_kernel, kernel, lanes
from slidebox.components import for_kernel
from slidebox.kernels import scratch
from slidebox.tracing import filtered
from slidebox_plugins.convnets.fixed_point import LIMIT, store_lanes

RADIUS = 4
SIDE = 2 * RADIUS + 1
NOISE, COLOUR_GAIN, DARK = 0.03, 3, 8


def normalised(images: Array, colour: bool) -> Array:
    """Bytes of (count, 1 or 3, height, width) as a network's input, `RADIUS` less on each side.

    The first plane is the brightness, less its local mean and over its local deviation. With
    `colour`, red and blue less green follow, over the local mean; they are 0 for a grey image.
    The values are in fixed point.
    """
    count, _, height, width = images.shape
    shape = count, 3 if colour else 1, height - 2 * RADIUS, width - 2 * RADIUS
    out = np.empty(shape, np.int16)
    _normalise(for_kernel(images, np.uint8), out)
    return out


def traced_normalised(images: Array, colour: bool) -> Floats:
    """The same in an ONNX graph, in floats."""
    red, green, blue = (images[:, [plane % images.shape[1]]] for plane in range(3))
    grey, inner = (
        np.floor((red + 2 * green + blue + 2) / 4),
        np.s_[..., RADIUS:-RADIUS, RADIUS:-RADIUS],
    )
    sums = filtered(np.concatenate([grey, grey * grey], axis=1), np.ones((1, SIDE, 1)))
    mean, energy = np.hsplit(filtered(sums, np.ones((1, 1, SIDE))) / SIDE**2, 2)
    noise = 1 + NOISE * mean
    planes = [(grey[inner] - mean) / np.sqrt(energy - mean * mean + noise * noise)]
    for other in (red, blue) if colour else ():
        planes.append((other - green)[inner] * (COLOUR_GAIN / (mean + DARK)))
    clipped: Floats = np.clip(np.concatenate(planes, axis=1), -LIMIT, LIMIT)
    return clipped


@kernel
def _normalise(images: Array, out: Array) -> None:
    count, planes, height, width = images.shape
    pitch = width + 2 * lanes.COUNT
    grey, columns = scratch(height * width + lanes.COUNT), scratch(2 * pitch)
    lines = np.empty((3, pitch), np.int16)
    for index in range(count):
        image = images[index].reshape(planes, -1)
        _brightness(image, grey)
        columns[:] = 0
        for y in range(height):
            _slide_down(grey, y, width, columns)
            if y >= SIDE - 1:
                _line(image, grey, (y - RADIUS) * width + RADIUS, columns, out.shape[3], lines)
                _copy(lines, out, index, y - SIDE + 1)


@inner_kernel
def _brightness(image: Array, grey: Floats) -> None:
    """In whole numbers, so that their sums are exact."""
    red, green, blue = image[0], image[len(image) // 2], image[-1]
    for start in range(0, len(red), lanes.COUNT):
        at = min(start, len(red) - lanes.COUNT)
        total = lanes.load(red, at) + 2 * lanes.load(green, at) + lanes.load(blue, at)
        lanes.store(grey, at, lanes.floor(total * 0.25 + 0.5))


@inner_kernel
def _slide_down(grey: Floats, y: int, width: int, columns: Floats) -> None:
    """`columns` holds the sums of the last `SIDE` rows, and then the sums of their squares."""
    squares = columns[len(columns) // 2 :]
    for x in range(0, width, lanes.COUNT):
        new = lanes.load(grey, y * width + x)
        old = lanes.load(grey, (y - SIDE) * width + x) if y >= SIDE else lanes.full(0)
        lanes.store(columns, x, lanes.load(columns, x) + (new - old))
        lanes.store(squares, x, lanes.load(squares, x) + (new - old) * (new + old))


@inner_kernel
def _line(image: Array, grey: Floats, start: int, columns: Floats, width: int, out: Array) -> None:
    """One row of each of the three planes, from the pixel at `start` on."""
    red, green, blue = image[0], image[len(image) // 2], image[-1]
    for x in range(0, width, lanes.COUNT):
        total = energy = lanes.full(0)
        for column in range(SIDE):
            total += lanes.load(columns, x + column)
            energy += lanes.load(columns, len(columns) // 2 + x + column)
        mean = total * (1 / SIDE**2)
        noise = 1 + NOISE * mean  # contrast below this is not amplified
        deviation = lanes.sqrt(energy * (1 / SIDE**2) - mean * mean + noise * noise)
        gain, base = COLOUR_GAIN / (mean + DARK), lanes.load(green, start + x)
        store_lanes(out[0], x, (lanes.load(grey, start + x) - mean) / deviation)
        store_lanes(out[1], x, (lanes.load(red, start + x) - base) * gain)
        store_lanes(out[2], x, (lanes.load(blue, start + x) - base) * gain)


@inner_kernel
def _copy(lines: Array, out: Array, index: int, y: int) -> None:
    """`lines` are longer than a row of `out`, since they are written in whole vectors."""
    for plane in range(out.shape[1]):
        source, target = lines[plane], out[index, plane, y]
        for x in range(len(target)):
            target[np.uint64(x)] = source[np.uint64(x)]  # unsigned, or it is not vectorised
