"""CIE L*u*v* in hundreds, with the values taken as linear light as ACF has it."""

import numpy as np

from slidebox import Floats, kernel
from slidebox.tracing import op

XYZ = np.array(
    [
        [0.412453, 0.357580, 0.180423],
        [0.212671, 0.715160, 0.072169],
        [0.019334, 0.119193, 0.950227],
    ],
    np.float32,
)
WHITE_U, WHITE_V = 0.197833, 0.468331
DARK, DARK_SLOPE = 0.008856, 9.033
"""Below this luminance, lightness is linear."""


@kernel
def luv(rgb: Floats, unit: float, out: Floats) -> None:
    """From one plane or three, each flat, to L* alone or to all three."""
    f = np.float32
    reds, greens, blues = rgb[0], rgb[len(rgb) // 2], rgb[len(rgb) - 1]
    lightness, us, vs = out[0], out[len(out) // 2], out[len(out) - 1]
    for i in range(len(lightness)):
        y = (XYZ[1, 0] * reds[i] + XYZ[1, 1] * greens[i] + XYZ[1, 2] * blues[i]) * f(unit)
        # A cube root that vectorises: two of Halley's steps from a fourth root.
        root = np.sqrt(np.sqrt(y + f(1e-6)))
        for _ in range(2):
            root *= (root * root * root + f(2) * y) / (f(2) * root * root * root + y)
        lightness[i] = f(1.16) * root - f(0.16) if y > f(DARK) else f(DARK_SLOPE) * y
    for i in range(len(lightness) if len(out) > 1 else 0):
        x = XYZ[0, 0] * reds[i] + XYZ[0, 1] * greens[i] + XYZ[0, 2] * blues[i]
        y = XYZ[1, 0] * reds[i] + XYZ[1, 1] * greens[i] + XYZ[1, 2] * blues[i]
        z = XYZ[2, 0] * reds[i] + XYZ[2, 1] * greens[i] + XYZ[2, 2] * blues[i]
        total = x + f(15) * y + f(3) * z + f(1e-9)
        us[i] = f(13) * lightness[i] * (f(4) * x / total - f(WHITE_U))
        vs[i] = f(13) * lightness[i] * (f(9) * y / total - f(WHITE_V))


def traced_luv(rgb: Floats) -> Floats:
    """The same in an ONNX graph, for (images, 1 or 3, height, width) from 0 to 1."""
    matrix = XYZ if rgb.shape[1] == 3 else XYZ.sum(axis=1, keepdims=True)
    x, y, z = np.hsplit(op("Conv", rgb, matrix[:, :, None, None]), 3)
    lightness = np.where(y > DARK, 1.16 * y ** (1 / 3) - 0.16, DARK_SLOPE * y)
    total = x + 15 * y + 3 * z + 1e-9
    u, v = 4 * x / total - WHITE_U, 9 * y / total - WHITE_V
    return np.concatenate([lightness, 13 * lightness * u, 13 * lightness * v], axis=1)
