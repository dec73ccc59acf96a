"""What light and a poor camera do to a crop."""

import numpy as np

from slidebox import Array, Floats, kernel
from slidebox.components import Augmentation


def degraded(crops: Floats, settings: Augmentation, rng: np.random.Generator) -> Array:
    """As bytes again, since dim light loses most by rounding."""
    count = len(crops)

    def some(share: float, low: float, high: float) -> Array:
        return rng.uniform(low, high, count) * (rng.random(count) < share)

    light = min(settings.lighting, 1)
    # Saturation, blur, tone curve, haze, shadow, gain, noise, two tints, and the shadow's band.
    changes = np.array(
        [
            np.where(rng.random(count) < settings.grey, 0, 1 + light * some(1, -0.5, 0.4)),
            some(0.3, 0, min(settings.blur, 1) / 3),
            light * some(1, -0.8, 0.8),
            light * some(0.15, 0, 0.7),
            light * some(0.3, 0.3, 0.8),
            (1 + settings.lighting) ** some(0.25, -3, 0.5),
            40 * some(0.4, 0, settings.noise),
            *light * rng.normal(0, 0.06, (2, count)),
            *rng.normal(0, 0.6, (3, count)),
            np.exp(rng.uniform(1, 5, count)),
        ]
    )
    out = np.empty(crops.shape, np.uint8)
    noise = rng.standard_normal(crops[0].size + count, np.float32)  # each crop starts one further
    _degrade(crops, np.ascontiguousarray(changes.T, np.float32), noise, out)
    return out


@kernel
def _degrade(crops: Floats, changes: Floats, noise: Floats, out: Array) -> None:
    count, planes, height, width = crops.shape
    size, one = height * width, np.float32(1)
    across = (np.arange(size) % width - width / 2).astype(np.float32)
    down = (np.arange(size) // width - height / 2).astype(np.float32)
    for index in range(count):
        saturation, blur, curve, haze, shadow, gain, grain, warm, cool = changes[index, :9]
        nx, ny, edge, band = changes[index, 9:]
        crop = crops[index].reshape(planes, size)
        grey = (crop[0] + crop[planes // 2] * np.float32(2) + crop[-1]) / np.float32(4)
        for plane in range(planes):
            tint = one + saturation * (
                warm if plane == 0 else cool if plane == 2 else np.float32(0)
            )
            values = (grey + saturation * (crop[plane] - grey)) * (tint / np.float32(255))
            for gap in (1, width) if blur else (size, size):
                middle = values[gap:-gap]
                middle += blur * (values[: -2 * gap] + values[2 * gap :] - middle - middle)
            own, target = (
                noise[index + plane * size * (saturation > 0) :],
                out[index, plane].ravel(),
            )
            for at in range(size):
                value = values[at] + curve * values[at] * (one - values[at])
                value += haze * (np.float32(0.85) - value)
                side = nx * across[at] + ny * down[at] + np.float32(4) * edge
                value *= one - shadow * min(max(min(side, band - side), np.float32(0)), one)
                value = gain * (np.float32(255) * value + grain * own[at]) + np.float32(0.5)
                target[at] = np.int32(min(max(value, np.float32(0)), np.float32(255)))
