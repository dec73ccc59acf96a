"""A network that is learned from the training images, for the boxes that survive the scan."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    Array,
    Boxes,
    Detections,
    Picture,
    Pipeline,
    Window,
    parameter,
)
from slidebox.components import (
    ScannedImage,
    StageData,
    in_batches,
    learned,
    ordered_map,
    stored_array,
)
from slidebox.tracing import TracedDetections, TracedPicture
from slidebox_plugins.convnets.component import ConvnetComponent
from slidebox_plugins.convnets.contrast import normalised, traced_normalised
from slidebox_plugins.convnets.network import Network
from slidebox_plugins.convnets.patches import Patches
from slidebox_plugins.convnets.task import Task, regressed
from slidebox_plugins.stages.fusion import FusingStage

BATCH, PROMISING, MINED = 32, -1.0, 60
"""Boxes at a time; the score that earns a second look; the boxes an image that are mined."""
MIRRORED = np.array([1, -1, 1, 1], np.float32)


@frozen(kw_only=True)
class Convnet(ConvnetComponent, FusingStage):
    """A network, trained from scratch on the scan's false alarms, that moves and rescores boxes.

    A promising box is looked at again where it was moved to, mirrored if the training mirrors.
    The scan's score is added, and the sum is calibrated to the log-odds of an object. Training
    needs the extra `torch`, and follows the spec's `training.augment`.
    """

    name = "convnet"
    example: ClassVar[dict[str, Any]] = {
        "window": {"size": [24, 24], "object": [16, 16]},
        "filters": [16, 16],
        "steps": 4,
        "examples": 100,
    }

    window: Window = parameter(help="The crop that it sees, and the object within it.")
    filters: tuple[int, ...] = parameter(
        (16, 32, 48, 64),
        "How many each convolution has. Multiples of 16 waste nothing.",
        at_least=1,
        at_most=256,
    )
    units: int = parameter(96, "Filters that span the whole window.", at_least=1, at_most=1024)
    weight: float = parameter(
        3.0, "How many times as much as the scan's its score counts.", above=0, at_most=1000
    )
    survivors: float = parameter(
        20.0, "How many boxes it gets, in an average validation image.", above=0, at_most=10_000
    )

    mirror: bool = learned(False)
    fusion: Array | None = learned()
    """The weights of the earlier score and of its own, and a bias."""

    def check(self, pipeline: Pipeline) -> None:
        self.layers(self.window.size)
        if not pipeline.scanner.geometry.planar:
            raise ValueError("convnet learns from single images only.")

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        assert self.fusion is not None, "it is not fitted"
        boxes, scores = self._judged(found.boxes, scanned)
        earlier, own, bias = self.fusion.tolist()
        return evolve(found, boxes=boxes, scores=earlier * found.scores + own * scores + bias)

    def to_onnx(
        self, found: TracedDetections, picture: TracedPicture, scan: Pipeline
    ) -> TracedDetections:
        assert self.fusion is not None, "it is not fitted"
        picture = picture.in_colour(self.colour)
        boxes, scores = self._look(picture, found.boxes, mirror=False)
        moved, second = self._look(picture, boxes, self.mirror)
        again, (earlier, own, bias) = scores > PROMISING, self.fusion
        boxes = np.where(again[:, None], (boxes + moved) / 2, boxes)
        scores = np.where(again, (scores + second) / 2, scores)
        return evolve(found, boxes=boxes, scores=earlier * found.scores + own * scores + bias)

    def fit(self, data: StageData) -> Self:
        stage = evolve(self, network=self._trained(data), mirror=data.settings.mirror)
        return evolve(stage, fusion=stage._calibration(data))

    def arrays(self) -> dict[str, Array]:
        assert self.fusion is not None, "it is not fitted"
        own = {"fusion": self.fusion, "mirror": np.array(self.mirror)}
        return self.fitted_network().arrays() | own

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        return evolve(
            self,
            network=Network.restore(self.layers(self.window.size), arrays),
            mirror=bool(stored_array(arrays, "mirror", (), np.bool_)),
            fusion=stored_array(arrays, "fusion", (3,), np.float64),
        )

    def _trained(self, data: StageData) -> Network:
        self.require_pytorch()
        from slidebox_plugins.convnets.training import train

        cut = data.score_reached_by(MINED)

        def find(image: Any) -> tuple[Boxes, Array]:
            found = data.detector.candidates(image, cut).ranked()
            return found.boxes, found.scores

        patches = Patches(data, self._task, self.colour, self.examples)
        random = self.examples // 20
        mined = patches.mined(find, self.examples - random)
        # A scan that makes few mistakes here would leave the network hardly any background.
        random = max(random, self.examples // 3 - sum(map(len, mined)))
        patches.add(patches.objects(), mined, random)
        return train(self, patches)

    @cached_property
    def _task(self) -> Task:
        return Task(window=self.window, field=self.window.size)

    def _judged(self, boxes: Boxes, scanned: ScannedImage) -> tuple[Boxes, Array]:
        picture = scanned.picture_in(self.colour)

        def twice(boxes: Boxes) -> Array:
            table = np.empty((len(boxes), 5))
            table[:, :4], table[:, 4] = moved, scores = self._look(picture, boxes, mirror=False)
            if len(again := (scores > PROMISING).nonzero()[0]):
                moved, scores = self._look(picture, moved[again], self.mirror)
                table[again] = (table[again] + np.concatenate([moved, scores[:, None]], axis=1)) / 2
            return table

        least = BATCH if scanned.threads == 1 else 4  # a box's sums are the same in any batch
        table = in_batches(twice, boxes, (least, BATCH), scanned.threads)
        return table[:, :4], table[:, 4]

    def _look(
        self, picture: Picture | TracedPicture, boxes: Boxes, mirror: bool
    ) -> tuple[Boxes, Array]:
        size = self._task.crop
        crops = picture.samples(places := self.window.places(boxes, size, mirror), size)
        if picture.channels > 3:
            crops = crops.mean(axis=1, keepdims=True).round()
        if isinstance(picture, TracedPicture):
            outputs = self.fitted_network().traced(traced_normalised(crops, self.colour))
        else:
            outputs = self.fitted_network()(normalised(crops, self.colour))
        outputs = outputs[:, 0, 0] * MIRRORED if mirror else outputs[:, 0, 0]
        return regressed(places @ self._to_boxes, outputs), outputs[:, 0].astype(np.float64)

    @cached_property
    def _to_boxes(self) -> Array:
        """From a crop's corner and step to the window's object in it, mirrored or not."""
        (x, y), (width, height) = np.divide(self._task.crop, 2), np.divide(self.window.object, 2)
        return np.array(
            [[1, 0, 1, 0], [0, 1, 0, 1], [x, 0, x, 0], [-width, y - height, width, y + height]]
        )

    def _calibration(self, data: StageData) -> Array:
        """By what the scan found in the validation images."""
        detector = data.detector

        def scores_and_hits(index: int) -> Array:
            sample, found = data.validation[index], data.validation_found[index]
            if sample.crop or not len(found := found[found.scores >= detector.cut]):
                return np.empty((0, 3))
            scanned = detector.open(sample.image)
            if not len(found := detector.through_stages(found, scanned)):
                return np.empty((0, 3))
            boxes, scores = self._judged(found.boxes, scanned)
            hits = data.judge(sample, evolve(found, boxes=boxes))
            return np.column_stack([found.scores, scores, hits])

        tables = ordered_map(scores_and_hits, range(len(data.validation)), data.jobs)
        return self.fusion_weights(np.vstack(list(tables)), otherwise=np.array([0.0, 1, 0]))
