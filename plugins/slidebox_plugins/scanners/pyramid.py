"""A window that slides over an image at every scale."""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import Any, Self, cast

from attrs import evolve, frozen

from slidebox import (
    Boxes,
    Descriptor,
    Floats,
    Picture,
    Pipeline,
    Scanner,
    Scene,
    Window,
    Windows,
    parameter,
)
from slidebox.components import (
    CellDescriptor,
    ParameterError,
    TrainingData,
    traced_rows,
    window_places,
)
from slidebox.images import Border, read_image
from slidebox.tracing import TracedDetections, TracedPicture
from slidebox_plugins.scanners.power_law import fit_exponents
from slidebox_plugins.scanners.pyramid_scene import PyramidScene
from slidebox_plugins.scanners.traced_pyramid import TracedScene


@frozen(kw_only=True)
class Pyramid(Scanner):
    """Slides the window over an image, at a ladder of scales or at a list of them."""

    name = "pyramid"

    scale_step: float = parameter(1.05, "The ratio between scales.", at_least=1.005, at_most=8)
    upsample: float = parameter(
        1.0,
        "The first scale; 2 finds objects of half the window's size.",
        at_least=0.01,
        at_most=16,
    )
    scales: tuple[float, ...] = parameter(
        (), "Scales to use in place of the ladder; above 1 enlarges.", at_least=0.001, at_most=16
    )
    min_size: float | None = parameter(
        None, "The smallest object height, in pixels; it replaces upsample.", at_least=1
    )
    max_size: float | None = parameter(None, "The largest object height, in pixels.", at_least=1)
    stride: int | None = parameter(
        None, "Pixels between windows; the descriptor's cell if left out.", at_least=1, at_most=1024
    )
    padding: tuple[int, int] = parameter(
        (0, 0),
        "How far windows may pass the edge in x and y; suits the window, to find objects there.",
        at_least=0,
        at_most=1024,
    )
    border: Border = parameter("edge", "Past the edge: repeat the last pixel, or mirror the image.")
    blank_edge: bool = parameter(
        False, "In a scan, the outermost cells and those past the edge are zero, as in dlib."
    )
    centred: bool = parameter(False, "Centre the windows in what the stride leaves over.")

    exact_every: int = parameter(
        1,
        "Describe pixels at every so many scales, and resample cells between them.",
        at_least=1,
        at_most=100,
    )
    exponents: tuple[float, ...] = parameter(
        (),
        "Each channel's power law for that; fitted in training if left out.",
        at_least=-4,
        at_most=4,
    )

    def defaults_for(self, window: Window, given: Collection[str]) -> dict[str, Any]:
        pairs = zip(window.size, window.object, strict=True)
        return {
            "padding": tuple(
                4 * math.ceil(max(side - inner, side / 8) / 8) for side, inner in pairs
            )
        }

    def check(self, pipeline: Pipeline) -> None:
        if self.min_size and self.max_size and self.min_size > self.max_size:
            raise ParameterError("min_size", f"is above max_size ({self.max_size:g}).")
        if self.blank_edge and not isinstance(pipeline.descriptor, CellDescriptor):
            raise ParameterError("blank_edge", f"{pipeline.descriptor.name} has no cells.")
        if self.blank_edge and self.exact_every > 1:
            raise ParameterError("blank_edge", "needs exact_every = 1.")
        if self.exact_every == 1:
            return
        if not isinstance(pipeline.descriptor, CellDescriptor):
            reason = f"must be 1 for {pipeline.descriptor.name}, which has no cells to resample."
            raise ParameterError("exact_every", reason)
        if self.scales or self.scale_step**self.exact_every > 4.01:
            raise ParameterError(
                "exact_every", "needs a ladder, with exact scales at most 4x apart."
            )

    def decoded(self, source: Any) -> Any:
        return read_image(source)

    def fit(self, data: TrainingData) -> Self:
        descriptor, samples = data.pipeline.descriptor, data.samples
        if self.exact_every == 1 or self.exponents or not isinstance(descriptor, CellDescriptor):
            return self
        scenes = [sample for sample in samples if not sample.crop] or samples
        some = scenes[:: math.ceil(len(scenes) / 40)]
        pictures = (Picture(sample.image, descriptor.uses_colour) for sample in some)
        return evolve(self, exponents=fit_exponents(pictures, descriptor))

    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        return self.open_shared(image, partial(Picture, image), window, descriptor)

    def open_shared(
        self, image: Any, picture: Callable[[bool], Picture], window: Window, descriptor: Descriptor
    ) -> Scene:
        stride = self._stride(window, descriptor)
        return PyramidScene(self, picture(descriptor.uses_colour), window, descriptor, stride)

    def to_onnx(
        self,
        picture: TracedPicture,
        window: Window,
        descriptor: Descriptor,
        hits_in: Callable[[Windows], TracedDetections],
    ) -> list[TracedDetections]:
        if self.blank_edge:
            raise self.not_exportable(" with blank_edge")
        planes = cast(Picture, picture.in_colour(descriptor.uses_colour))
        scene = TracedScene(self, planes, window, descriptor, self._stride(window, descriptor))
        return scene.hits(hits_in)

    def rows_to_onnx(
        self, picture: TracedPicture, window: Window, descriptor: Descriptor, boxes: Boxes
    ) -> Floats:
        places, size = window_places(boxes, window, descriptor)
        patches = picture.in_colour(descriptor.uses_colour).samples(places, size, self.border)
        return traced_rows(patches, window, descriptor)

    def _stride(self, window: Window, descriptor: Descriptor) -> int:
        return self.stride or descriptor.step * math.ceil(min(window.size) / 16 / descriptor.step)
