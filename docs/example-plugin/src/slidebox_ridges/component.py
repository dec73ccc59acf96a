import numpy as np
from scipy.ndimage import gaussian_filter

from slidebox import Floats, grid_descriptor, parameter

BLUR_RADIUS = 3


@grid_descriptor(margin=BLUR_RADIUS + 1)
def ridges(
    image: Floats,
    cell: int = parameter(4, "A cell's side in pixels.", at_least=1, at_most=64),
    blur: float = parameter(1.0, "Sigma of the smoothing, in pixels.", at_least=0, at_most=2),
) -> Floats:
    """The strength of bright and of dark lines in each cell, in four directions."""
    smooth = gaussian_filter(image, blur, radius=BLUR_RADIUS)
    curvatures = [
        np.roll(smooth, (y, x), (0, 1)) + np.roll(smooth, (-y, -x), (0, 1)) - 2 * smooth
        for y, x in ((0, 1), (1, 0), (1, 1), (1, -1))
    ]
    lines = np.stack([sign * each for each in curvatures for sign in (1, -1)], axis=2).clip(min=0)
    rows, columns = image.shape[0] // cell, image.shape[1] // cell
    cells = lines.reshape(rows, cell, columns, cell, -1).mean(axis=(1, 3))
    return cells / (np.linalg.norm(cells, axis=2, keepdims=True) + 0.02)
