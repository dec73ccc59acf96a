"""The choices that Dalal and Triggs studied, short of the shape of a block."""

import math
from functools import cached_property
from typing import Literal

import numpy as np
from attrs import frozen

from slidebox import Array, Descriptor, Planes, parameter
from slidebox_plugins.descriptors.gradients.norms import Norm
from slidebox_plugins.descriptors.gradients.votes import Taps, Voting

GRADIENTS: dict[str, Taps] = {
    "centred": ((-1, 0, -1.0), (1, 0, 1.0)),
    "uncentred": ((0, 0, -2.0), (1, 0, 2.0)),
    "cubic": ((-2, 0, 1 / 6), (-1, 0, -8 / 6), (1, 0, 8 / 6), (2, 0, -1 / 6)),
    "diagonal": ((0, 0, -1.0), (1, 0, 1.0), (0, 1, -1.0), (1, 1, 1.0)),
    "sobel": tuple((x, y, x * (2 - abs(y)) / 4) for y in (-1, 0, 1) for x in (-1, 1)),
}
"""Along x. All give 2 on a unit slope, so that the norms' constants mean the same for each.

The diagonal masks measure along the two diagonals; these taps are their sum, which turns the
result back to the axes.
"""


@frozen(kw_only=True)
class GradientDescriptor(Descriptor):
    """What rectangular and circular HOG share."""

    colour: Literal["rgb", "grey", "lab"] = parameter(
        "rgb", "The channels; at each pixel the one with the strongest gradient votes."
    )
    gamma: Literal["sqrt", "none", "log"] = parameter("sqrt", "Compression of pixel values.")
    smoothing: float = parameter(
        0.0, "Sigma of a Gaussian blur before the gradient, in pixels.", at_least=0, at_most=8
    )
    gradient: Literal["centred", "uncentred", "cubic", "diagonal", "sobel"] = parameter(
        "centred", "The derivative mask."
    )
    bins: int = parameter(9, "Orientation bins.", at_least=2, at_most=72)
    signed: bool = parameter(False, "Spread the bins over 360 degrees instead of 180.")
    vote: Literal["magnitude", "sqrt", "square"] = parameter(
        "magnitude", "What a pixel's vote is worth."
    )
    interpolate: bool = parameter(True, "Share votes between neighbouring bins and cells.")
    norm: Norm = parameter("l2-hys", "How a block is normalised.")
    clip: float = parameter(0.2, "Where l2-hys clips.", above=0, at_most=1)

    @property
    def uses_colour(self) -> bool:
        return self.colour != "grey"

    @property
    def margin(self) -> int:
        return self.voting.reach + self._blur_radius

    @property
    def _blur_radius(self) -> int:
        return math.ceil(3 * self.smoothing)

    @property
    def _reads_pixels(self) -> bool:
        """Whether the kernel can take the image as it is, which is the fast case."""
        return self.colour != "lab" and self.gamma != "log" and not self.smoothing

    @cached_property
    def voting(self) -> Voting:
        along_x = GRADIENTS[self.gradient]
        return Voting(
            self.bins,
            self.signed,
            first_centre=0.5,
            interpolate=self.interpolate,
            root=self.gamma == "sqrt" and self._reads_pixels,
            power={"sqrt": 0.5, "magnitude": 1.0, "square": 2.0}[self.vote],
            reach=max(abs(x) for x, _, _ in along_x),
            along_x=along_x,
            along_y=tuple((y, x, weight) for x, y, weight in along_x),
        )

    @property
    def angles(self) -> Array:
        """Each bin's centre."""
        return (np.arange(self.bins) + 0.5) * (2 if self.signed else 1) * np.pi / self.bins

    def tones(self, image: Planes) -> Array:
        """The planes to take gradients of. Smoothing uses up its part of the margin."""
        if self._reads_pixels:
            return image
        from scipy.ndimage import gaussian_filter
        from skimage.color import rgb2lab

        planes: Array = image.astype(np.float32)
        if self.colour == "lab":
            rgb = np.broadcast_to(planes[:3] / 255, (3, *planes.shape[1:]))
            lightness, a, b = rgb2lab(rgb, channel_axis=0)
            planes = np.stack([lightness * 2.55, a + 128, b + 128, *planes[3:]]).clip(min=0)
        if self.gamma != "none":
            # The factor gives the logarithm the square root's range.
            planes = np.sqrt(planes) if self.gamma == "sqrt" else np.log1p(planes) * 2.88
        if radius := self._blur_radius:
            planes = gaussian_filter(planes, self.smoothing, radius=radius, axes=(1, 2))
            planes = planes[:, radius:-radius, radius:-radius]
        return np.ascontiguousarray(planes, np.float32)
