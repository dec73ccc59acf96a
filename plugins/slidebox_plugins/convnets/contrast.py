"""Local contrast normalisation, which spares a small network from learning about light."""

import numpy as np

from slidebox import Array, Floats, kernel, lanes
from slidebox.components import for_kernel
from slidebox.kernels import scratch
from slidebox.tracing import filtered

RADIUS = 4
SIDE = 2 * RADIUS + 1
NOISE, COLOUR_GAIN, DARK = 0.03, 3, 8


def normalised(images: Array, colour: bool) -> Floats:
    """Bytes of (count, 1 or 3, height, width) as a network's input, `RADIUS` less on each side.

    The first plane is the brightness, less its local mean and over its local deviation. With
    `colour`, red and blue less green follow, over the local mean; they are 0 for a grey image.
    """
    count, _, height, width = images.shape
    shape = count, 3 if colour else 1, height - 2 * RADIUS, width - 2 * RADIUS
    out = np.empty(shape, np.float32)
    _normalise(for_kernel(images, np.uint8), out)
    return out


def traced_normalised(images: Array, colour: bool) -> Floats:
    """The same in an ONNX graph."""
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
    return np.concatenate(planes, axis=1)


@kernel
def _normalise(images: Array, out: Floats) -> None:
    count, planes, height, width = images.shape
    grey = scratch(height * width + lanes.COUNT)
    sums, squares = scratch(width + 2 * lanes.COUNT), scratch(width + 2 * lanes.COUNT)
    contrast, gain = scratch(width + lanes.COUNT), scratch(width + lanes.COUNT)
    for index in range(count):
        image = images[index].reshape(planes, -1)
        red, green, blue = image[0], image[planes // 2], image[planes - 1]
        for at in range(height * width):
            grey[at] = (red[at] + 2 * green[at] + blue[at] + 2) >> 2  # whole, so sums are exact
        for y in range(height - 2 * RADIUS):
            for x in range(0, width, lanes.COUNT):
                total = energy = lanes.full(0)
                for row in range(SIDE):
                    value = lanes.load(grey, (y + row) * width + x)
                    total, energy = total + value, energy + value * value
                lanes.store(sums, x, total)
                lanes.store(squares, x, energy)
            middle = (y + RADIUS) * width + RADIUS
            for x in range(0, width - 2 * RADIUS, lanes.COUNT):
                total = energy = lanes.full(0)
                for column in range(SIDE):
                    total += lanes.load(sums, x + column)
                    energy += lanes.load(squares, x + column)
                mean = total * (1 / SIDE**2)
                noise = 1 + NOISE * mean  # contrast below this is not amplified
                deviation = lanes.sqrt(energy * (1 / SIDE**2) - mean * mean + noise * noise)
                lanes.store(contrast, x, (lanes.load(grey, middle + x) - mean) / deviation)
                lanes.store(gain, x, COLOUR_GAIN / (mean + DARK))
            line = out[index, 0, y]
            for x in range(len(line)):
                line[x] = contrast[x]
            for plane in range(1, out.shape[1]):
                line, other = out[index, plane, y], (red if plane == 1 else blue)[middle:]
                base = green[middle:]
                for x in range(len(line)):
                    line[x] = (np.float32(other[x]) - np.float32(base[x])) * gain[x]
