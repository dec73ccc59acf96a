"""Features from a convolutional network: a pretrained backbone, or the user's own ONNX file."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Descriptor,
    Features,
    Grid,
    Lattice,
    Pipeline,
    Planes,
    Rows,
    SlideboxError,
    Window,
    parameter,
)
from slidebox.components import ParameterError, TracedGrid, learned, read_bytes, stored_array
from slidebox_plugins.networks.extractor import Extractor, PerWindow
from slidebox_plugins.networks.graph import cut, parse
from slidebox_plugins.networks.pretrained import BACKBONES, BackboneName, backbone_model
from slidebox_plugins.networks.receptive_field import Field, receptive_field, with_fixed_means


@frozen(kw_only=True)
class Network(Descriptor):
    """The feature maps of a neural network, run by ONNX Runtime. A trained model holds the network.

    A dense network runs once over the image, and a window takes the cells that lie under it, so the
    margin is half the receptive field. A backbone's squeeze-and-excitation, which would look at the
    whole image, is then held constant. Any other network runs on each window alone, which suits
    the few boxes of a stage.
    """

    name = "network"

    backbone: BackboneName = parameter("mobilenetv3-small", "Pretrained on ImageNet.")
    weights: str | None = parameter(
        None, "A folder with the backbone's weights; SLIDEBOX_WEIGHTS or the hub if left out."
    )
    file: str | None = parameter(None, "An ONNX file to use in place of the backbone.")
    outputs: tuple[str, ...] = parameter(
        (), "Any of its tensors; if left out, a file's first output or a backbone's at stride 8."
    )
    dense: bool = parameter(
        True, "Run once for all windows, if there is one output, unpooled and only convolutional."
    )
    pool: tuple[int, ...] = parameter(
        (), "For each output, average it down to so many cells a side.", at_least=1, at_most=64
    )
    mean: tuple[float, float, float] = parameter(
        (0.485, 0.456, 0.406), "Taken from red, green and blue, as values from 0 to 1."
    )
    std: tuple[float, float, float] = parameter(
        (0.229, 0.224, 0.225), "What they are then divided by.", at_least=0.001
    )

    extractor: Extractor | None = learned()

    def check(self, pipeline: Pipeline) -> None:
        if self.pool and len(self.pool) != max(len(self.outputs), 1):
            raise ParameterError("pool", "must have a value for each output.")

    def files(self) -> Sequence[str]:
        return [self.file] if self.file else []

    def fit(self, data: Any) -> Self:
        return evolve(self, extractor=self._extractor)

    def arrays(self) -> dict[str, Array]:
        return {"graph": np.frombuffer(self._extractor.model.SerializeToString(), np.uint8)}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        model = parse(stored_array(arrays, "graph", (None,), np.uint8).tobytes())
        model = cut(model, [value.name for value in model.graph.output])
        return evolve(self, extractor=Extractor(model, self.mean, self.std, self.pool))

    @cached_property
    def _extractor(self) -> Extractor:
        if self.extractor:
            return self.extractor
        whole = None if self.file else backbone_model(self.backbone, self.weights)
        content = read_bytes(Path(self.file)) if self.file else b""
        try:
            whole = whole or parse(content)
            usual = whole.graph.output[0].name if self.file else BACKBONES[self.backbone].stride_8
            model = cut(whole, self.outputs or [usual])
        except SlideboxError as error:
            raise SlideboxError(f"Cannot use {self.file or self.backbone}: {error}.") from None
        if self._may_be_dense and not self.file:
            model = with_fixed_means(model)
        return Extractor(model, self.mean, self.std, self.pool)

    @property
    def _may_be_dense(self) -> bool:
        return self.dense and len(self.outputs) < 2 and not self.pool

    @cached_property
    def _field(self) -> Field | None:
        """None if each window is run alone."""
        return receptive_field(self._extractor.model) if self._may_be_dense else None

    @property
    def step(self) -> int:
        return self._field.stride if self._field else 1

    @property
    def margin(self) -> int:
        if not self._field:
            return 0
        # The window starts where the first cell that has seen no padding has its middle, less half.
        stride, first, last = self._field
        return first % stride + max(math.ceil((last - first + 1 - stride) / 2), 0)

    def _span(self, window: Window) -> tuple[int, int]:
        width, height = window.size
        if min(width, height) < self.step:
            raise SlideboxError(f"The window is smaller than the network's stride, {self.step} px.")
        return width // self.step, height // self.step

    def length(self, window: Window) -> int:
        if not self._field:
            return sum(self._extractor.widths(window.size))
        cell = (self.step + 2 * self.margin,) * 2
        return math.prod(self._span(window)) * self._extractor.channels(cell)

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        if not self._field:
            return PerWindow(self._extractor, image, lattice)
        skipped = -(self._field.first // self.step)
        cells = self._extractor.maps(image[None])[0][0, :, skipped:, skipped:]
        return Grid(cells, self.step, self._span(lattice.window), lattice)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        extractor = self._extractor
        if images.shape[0] != 1 and not extractor.takes_batches:
            raise self.not_exportable(" in a stage, with a file that takes one image at a time")
        if self._field:
            skipped = -(self._field.first // self.step)
            cells = extractor.traced_maps(images)[0][..., skipped:, skipped:]
            return TracedGrid(cells, self.step, self._span(lattice.window), lattice)
        if len(lattice) > 1:
            raise self.not_exportable(" in a scan, unless it is dense")
        pairs = zip(
            extractor.traced_maps(images), extractor.widths(lattice.window.size), strict=True
        )
        return Rows(np.hstack([part.reshape(-1, width) for part, width in pairs]))
