"""Convolutional filters that are learned from the training images, for a dense scan."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Boxes,
    Descriptor,
    Features,
    Floats,
    Indices,
    Lattice,
    Pipeline,
    Planes,
    Rows,
    Window,
    parameter,
)
from slidebox.components import ParameterError, TrainingData, stored_array
from slidebox.images import as_grey
from slidebox_plugins.convnets.component import ConvnetComponent
from slidebox_plugins.convnets.contrast import RADIUS, normalised, traced_normalised
from slidebox_plugins.convnets.network import OUTPUTS, Network
from slidebox_plugins.convnets.patches import Patches
from slidebox_plugins.convnets.task import Task, regressed

MATCH, LEAST_MINED = 0.75, -3.0


@frozen(eq=False)
class _ReadOut(Rows):
    """The score is the one feature. The other outputs say where in the window the object is."""

    outputs: Floats
    reach: float

    def placed(self, indices: Indices, boxes: Boxes) -> Boxes:
        return regressed(boxes, self.outputs[indices], self.reach)


@frozen(kw_only=True)
class Convnet(ConvnetComponent, Descriptor):
    """A small network, trained from scratch, that gives each window a score, a shift and a size.

    One or two levels an octave are then enough. The window's object is the smallest that a level
    finds. Training needs the extra `torch`, and follows the spec's `training.augment`.
    """

    name = "convnet"
    call_cost = 4000
    example: ClassVar[dict[str, Any]] = {"steps": 4, "examples": 100}

    context: int = parameter(
        10, "Pixels that it sees on each side of the window.", at_least=0, at_most=128
    )
    reach: float = parameter(
        2.0,
        "A level finds objects up to so many times the window's; match the scanner's scale_step.",
        at_least=1,
        at_most=4,
    )

    @property
    def step(self) -> int:
        return math.prod(self.strides)

    @property
    def margin(self) -> int:
        return self.context + RADIUS

    @property
    def uses_colour(self) -> bool:
        return self.colour

    def length(self, window: Window) -> int:
        return 1

    def check(self, pipeline: Pipeline) -> None:
        layers = self.layers(self._field(pipeline.window))
        if not pipeline.scanner.geometry.planar:
            raise ValueError("convnet learns from single images only.")
        if self.network and list(self.network.layers) != layers:
            raise ParameterError("context", "and the window are not those that it was trained for.")

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        image = image if self.colour and len(image) == 3 else as_grey(image)
        hop = lattice.stride // self.step
        outputs = self.fitted_network()(normalised(image[None], self.colour))[0, ::hop, ::hop]
        outputs = outputs.reshape(len(lattice), OUTPUTS)
        return _ReadOut(outputs[:, :1], outputs, self.reach)

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        hop = lattice.stride // self.step
        outputs = self.fitted_network().traced(traced_normalised(images, self.colour))
        outputs = outputs[:, ::hop, ::hop].reshape(-1, OUTPUTS)
        return _ReadOut(outputs[:, :1], outputs, self.reach)

    def fit(self, data: TrainingData) -> Self:
        self.require_pytorch()
        from slidebox_plugins.convnets.training import train

        window = data.pipeline.window
        field = self._field(window)
        task = Task(window=window, field=field, stride=self.step, reach=self.reach, match=MATCH)
        patches = Patches(data, task, self.colour, self.examples)
        patches.add(patches.objects(), random=self.examples // 3)

        def mine(network: Network) -> None:
            pipeline = evolve(data.pipeline, descriptor=evolve(self, network=network))
            patches.add(others=patches.mined(lambda image: _hits(pipeline, image), self.examples))

        return evolve(self, network=train(self, patches, mine))

    def arrays(self) -> dict[str, Array]:
        return self.fitted_network().arrays()

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        # The window is not known here. `check` holds it to the layer that spans it.
        spanning = stored_array(arrays, f"weights{len(self.filters)}", (None,) * 4, np.float16)
        return evolve(self, network=Network.restore(self.stack(*spanning.shape[1:3]), arrays))

    def _field(self, window: Window) -> tuple[int, int]:
        return window.size[0] + 2 * self.context, window.size[1] + 2 * self.context


def _hits(pipeline: Pipeline, image: Any) -> tuple[Boxes, Array]:
    """By the network's own score, since the classifier has not been trained yet."""
    boxes, scores = [np.empty((0, 4))], [np.empty(0, np.float32)]
    for region in pipeline.open(image).regions(None, None):
        windows = region()
        own = windows.features.matrix()[:, 0]
        boxes.append(windows.boxes(hits := np.flatnonzero(own > LEAST_MINED)))
        scores.append(own[hits])
    kept, merits = pipeline.suppressor.suppress(np.vstack(boxes), np.concatenate(scores))
    order = np.argsort(-merits, kind="stable")
    return kept[order], merits[order]
