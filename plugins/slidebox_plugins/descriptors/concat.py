"""Several descriptors as one."""

import math
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from attrs import frozen

from slidebox import (
    Array,
    Descriptor,
    Features,
    Floats,
    Indices,
    Lattice,
    Pipeline,
    Planes,
    SideBySide,
    Window,
    parameter,
    structure,
)
from slidebox.components import Addressed, ParameterError
from slidebox.images import as_grey
from slidebox.tracing import traced_grey
from slidebox_plugins.descriptors.hog import Hog
from slidebox_plugins.descriptors.lbp import Lbp


@frozen(kw_only=True)
class Concat(Descriptor):
    """The features of several descriptors side by side, by default HOG and LBP."""

    name = "concat"

    parts: tuple[Descriptor, ...] = parameter((Hog(), Lbp()), "The descriptors.")
    scales: tuple[float, ...] = parameter(
        (), "A factor for each part's values; 1 if left out.", at_least=0.001, at_most=1000
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        return {"parts": tuple(structure(name, Descriptor, window) for name in ("hog", "lbp"))}

    def check(self, pipeline: Pipeline) -> None:
        if not self.parts:
            raise ParameterError("parts", "must name at least one descriptor.")
        if len(self.scales) not in (0, len(self.parts)):
            raise ParameterError(
                "scales", f"must have a value for each of {len(self.parts)} parts."
            )
        for index, part in enumerate(self.parts):
            try:
                part.check(pipeline)
            except ValueError as error:
                raise ParameterError(f"parts[{index}]", str(error)) from None

    @cached_property
    def step(self) -> int:
        return math.lcm(*(part.step for part in self.parts))

    @cached_property
    def margin(self) -> int:
        return max(part.margin for part in self.parts)

    @cached_property
    def uses_colour(self) -> bool:
        return any(part.uses_colour for part in self.parts)

    def length(self, window: Window) -> int:
        return sum(part.length(window) for part in self.parts)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        described = []
        for part in self.parts:
            spare, planes = self.margin - part.margin, image if part.uses_colour else as_grey(image)
            inner = planes[:, spare : planes.shape[1] - spare, spare : planes.shape[2] - spare]
            described.append(part.describe(np.ascontiguousarray(inner), lattice))
        return self._joined(described)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        described = []
        for part in self.parts:
            planes = images if part.uses_colour else traced_grey(images)
            inner = slice(spare := self.margin - part.margin, -spare or None)
            described.append(part.to_onnx(planes[..., inner, inner], lattice))
        return self._joined(described)

    def _joined(self, described: Sequence[Features]) -> Features:
        pairs = zip(described, self.scales or [1.0] * len(described), strict=True)
        return SideBySide(
            [f if scale == 1 else _Scaled(f, np.float32(scale)) for f, scale in pairs]
        )

    def draw(self, values: Floats, window: Window) -> Array | None:
        from skimage.transform import rescale

        pieces = np.split(values, np.cumsum([part.length(window) for part in self.parts])[:-1])
        drawn = [part.draw(piece, window) for part, piece in zip(self.parts, pieces, strict=True)]
        pictures = [picture / max(picture.max(), 1e-12) for picture in drawn if picture is not None]
        if not pictures:
            return None
        height = max(map(len, pictures))
        return np.hstack([rescale(picture, height / len(picture))[:height] for picture in pictures])


@frozen(eq=False)
class _Scaled(Features):
    features: Features
    factor: np.float32

    def __len__(self) -> int:
        return len(self.features)

    @property
    def width(self) -> int:
        return self.features.width

    def rows(self, indices: Indices) -> Floats:
        return self.features.rows(indices) * self.factor

    def dot(self, weights: Floats) -> Floats:
        return self.features.dot(weights * self.factor)

    def addressed(self) -> Addressed | None:
        table = self.features.addressed()
        return table and table._replace(values=table.values * self.factor)
