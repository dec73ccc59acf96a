"""Which values of deep data are black and white.

Percentiles would take a small warm object for an outlier. What tells a faulty pixel from an object
is that it stands alone, so the limits are the extremes of the image after a 3x3 median filter.
"""

import numpy as np

from slidebox.support.arrays import Array

type Limits = tuple[float, float]

INTEGER_WHITES = (1, 255, 1023, 4095, 65535)
FLOAT_WHITES = (1, 255)
HIGH_FILLS = {2**bits - 1 for bits in (7, 10, 12, 14, 15, 16, 31, 32)} | {9999, 99999, 999999}
"""Where sensors and integer types saturate, and what grids hold for no data."""
OVERSHOOT = 0.1
"""How far floats may pass a standard range, as a share of it: resampling filters overshoot."""
STRIP = 1 << 18
"""Values worked on at a time, so that temporary arrays stay in the cache."""


def robust_limits(values: Array) -> Limits:
    """The darkest and brightest of (height, width, bands), without dead, hot or fill pixels."""
    smooth = _median_filter(values) if min(values.shape[:2]) >= 3 else values
    low, high = float(smooth.min()), float(smooth.max())
    if low < high:
        return _without_fill(smooth, low, high)
    # Only specks or thin lines on a flat ground, so they are the picture.
    darker, brighter = values[values < low], values[values > high]
    return (
        float(np.median(darker)) if darker.size else low,
        float(np.median(brighter)) if brighter.size else high,
    )


def standard_range(limits: Limits, dtype: np.dtype, sample: Array | None = None) -> Limits | None:
    """The standard range that data with these limits fills, if any.

    To fill is to span half. An eighth is enough if a `sample` of the values shows that they were
    converted from 8 bits, so that a dim photo stays the same photo.
    """
    (low, high), floats = limits, dtype.kind == "f"
    slack = OVERSHOOT if floats else 0
    for white in FLOAT_WHITES if floats else INTEGER_WHITES:
        if low < -slack * white or high > (1 + slack) * white:
            continue
        if high - low >= white / 2 or high == low:
            return 0, white
        counts = not floats and dtype.itemsize == 2 and white == 255  # a sensor's, in low light
        if sample is not None and high - low >= white / 8 and not counts:
            levels = np.unique(sample).astype(np.float64) * (255 / white)
            if np.count_nonzero(np.abs(levels - np.rint(levels)) < 1e-3) > max(
                0.9 * len(levels), 16
            ):
                return 0, white
    return None


def eight_bits(values: Array, limits: Limits) -> Array:
    """Map `limits` to 0 and 255, and clip what lies outside."""
    low, high = limits
    if values.dtype.kind in "ui" and low == 0 and high in INTEGER_WHITES[1:]:
        kept = values.clip(0, min(int(high), np.iinfo(values.dtype).max))
        return np.asarray(kept >> (int(high).bit_length() - 8), np.uint8)
    exact = np.result_type(values.dtype, np.float32)
    out = np.empty(values.shape, np.uint8)
    rows = max(1, STRIP // values[0].size)
    with np.errstate(over="ignore"):  # a fill value may be the largest float
        for top in range(0, len(values), rows):
            scaled = values[top : top + rows].astype(exact)
            scaled -= low
            scaled *= 255 / (high - low or 1)
            out[top : top + rows] = np.rint(scaled, out=scaled).clip(0, 255, out=scaled)
    return out


def _without_fill(smooth: Array, low: float, high: float) -> Limits:
    """Leave out a value that stands for no data or for saturation, if it is far from all else."""
    # Zero may as well be the ground that objects lie on, and then it is most of the image.
    no_data = low <= -999 or (low == 0 and 2 * np.count_nonzero(smooth) > smooth.size)
    saturated = high in HIGH_FILLS or high >= 1e20  # as netCDF's 9.97e36
    if not no_data and not saturated:
        return low, high
    inner_low = float(smooth.min(where=smooth > low, initial=smooth.max())) if no_data else low
    inner_high = float(smooth.max(where=smooth < high, initial=smooth.min())) if saturated else high
    far = 4 * (inner_high - inner_low)
    if far <= 0:
        return low, high
    return (
        inner_low if inner_low - low > far else low,
        inner_high if high - inner_high > far else high,
    )


def _median_filter(values: Array) -> Array:
    """The median of each whole 3x3 square, many times faster than by SciPy's general filter."""
    height, width, bands = values.shape
    out = np.empty((height - 2, width - 2, bands), values.dtype.newbyteorder("="))
    rows = max(1, STRIP // (width * bands))
    for top in range(0, len(out), rows):
        strip = values[top : top + rows + 2]
        columns = _sorted(strip[:-2], strip[1:-1], strip[2:])
        lows, middles, highs = ((part[:, :-2], part[:, 1:-1], part[:, 2:]) for part in columns)
        out[top : top + rows] = _sorted(
            _sorted(*lows)[2], _sorted(*middles)[1], _sorted(*highs)[0]
        )[1]
    return out


def _sorted(first: Array, second: Array, third: Array) -> tuple[Array, Array, Array]:
    low, high = np.minimum(first, second), np.maximum(first, second)
    return np.minimum(low, third), np.maximum(low, np.minimum(high, third)), np.maximum(high, third)
