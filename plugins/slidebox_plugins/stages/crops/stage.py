"""The features of stretched crops, and a training set of them."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Iterator
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from attrs import evolve, frozen

from slidebox import (
    AffineMap,
    Array,
    Boxes,
    Descriptor,
    Floats,
    Picture,
    Pipeline,
    Sample,
    Stage,
    Window,
    boxes_around,
    iou,
    parameter,
)
from slidebox.boxes import UPRIGHT, sizes
from slidebox.components import (
    ScannedImage,
    StageData,
    describe_patches,
    in_context,
    ordered_map,
    pipeline_around,
    shared_map,
    traced_rows,
    track,
)
from slidebox.images import read_image
from slidebox.tracing import TracedPicture
from slidebox_plugins.descriptors.channels import Channels
from slidebox_plugins.descriptors.concat import Concat
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.stages.crops import cutting
from slidebox_plugins.stages.crops.examples import (
    PLAIN,
    Views,
    are_known,
    copies_per_object,
    jittered,
)

BATCH = 16
MOST_IMAGES = 400
RANDOM_SHARE = 0.25
"""Of the examples that are not copies of an object."""
SHAPE_WEIGHT = 0.15
"""Of the box's aspect ratio, which stretching hides, where all the features together have 1."""


class Examples(NamedTuple):
    """A row for each crop."""

    rows: Floats
    overlaps: Array
    """(crops, classes): the greatest IoU with an object of each class."""
    moves: Array
    """Onto the nearest object."""
    groups: Array


@frozen(kw_only=True)
class CropStage(Stage):
    """A stage that describes each box, stretched to a square, and scores it in log-odds."""

    gives_log_odds = True
    example: ClassVar[dict[str, Any]] = {"examples": 200, "size": 32}
    spreads: ClassVar[tuple[float, ...]]
    """How far the copies of an object are from its box, as shares of its sides."""
    object_share: ClassVar[float]
    """Of the examples, those that are such copies."""

    descriptor: Descriptor = parameter(
        Concat(parts=(Fhog(cell=8), Channels(cell=4))), "Turns a crop into features."
    )
    size: int = parameter(48, "The side of a crop in pixels.", at_least=8, at_most=512)
    context: float = parameter(1.0, "A crop is so many times its box.", at_least=0.5, at_most=4)
    normalise: bool = parameter(True, "Give all crops one brightness and contrast.")
    examples: int = parameter(1000, "Crops to learn from.", at_least=50, at_most=50_000)
    mirror: bool = parameter(False, "Also learn mirror images.")
    turns: bool = parameter(False, "Also learn each quarter turn.")
    rotation: float = parameter(10.0, "Turn crops by up to this angle.", at_least=0, at_most=45)
    shrunk: float = parameter(
        0.0, "The share of the crops that are cut from a half-size image.", at_least=0, at_most=1
    )

    @property
    def floor(self) -> float:
        return -7.0

    @property
    def boundary(self) -> float:
        return 0.0

    @property
    def _window(self) -> Window:
        return Window((self.size, self.size))

    def check(self, pipeline: Pipeline) -> None:
        if pipeline.scanner.geometry != UPRIGHT:
            raise ValueError("it takes upright boxes in a single image.")
        pipeline_around(self._window, self.descriptor)

    def fit(self, data: StageData) -> Self:
        return super().fit(evolve(data, pipeline=pipeline_around(self._window, self.descriptor)))

    @property
    def row_length(self) -> int:
        """The descriptor's features, and then the box's shape."""
        return self.descriptor.length(self._window) + 1

    @property
    def training_bytes(self) -> int:
        return 3 * 4 * self.examples * self.row_length  # the rows in parts, joined, and worked on

    def open(self, image: Any) -> Picture:
        """A training image, for `per_box`."""
        return Picture(image, self.descriptor.uses_colour)

    def picture(self, scanned: ScannedImage) -> Picture:
        """The same in detection, where the scan and all the stages share one."""
        return scanned.picture_in(self.descriptor.uses_colour)

    def per_box(
        self,
        function: Callable[[Floats], Array],
        picture: Picture,
        boxes: Boxes,
        threads: int | None,
        symmetry: Array | None = None,
    ) -> Array:
        """`function` of the boxes' rows, in batches that bound memory and that threads share."""

        def of_batch(batch: Boxes) -> Array:
            views = None if symmetry is None else Views.alike(symmetry, len(batch))
            return function(self.rows(picture, batch, views))

        batches = np.array_split(boxes, -(-len(boxes) // BATCH))
        return np.concatenate(shared_map(of_batch, batches, threads))

    def rows(self, picture: Picture, boxes: Boxes, views: Views | None = None) -> Floats:
        """The features of a few boxes."""
        side = self.size + 2 * self.descriptor.margin
        context = self.context * side / self.size
        if views:
            crops = cutting.cut_warped(picture, boxes, side, context, views.warps(boxes))
        else:
            crops = cutting.cut(picture, boxes, side, context)
        if self.normalise:
            cutting.normalise(crops)
        width, height = (views.sizes(boxes) if views else sizes(boxes)).T
        features = describe_patches(crops, self._window, self.descriptor).matrix()
        return np.column_stack([features, np.log(width / height).astype(np.float32)])

    def traced_rows(self, picture: TracedPicture, boxes: Boxes, symmetry: Array = PLAIN) -> Floats:
        """`rows` in an ONNX graph."""
        side = self.size + 2 * self.descriptor.margin
        picture = picture.in_colour(self.descriptor.uses_colour)
        crops = cutting.cut(picture, boxes, side, self.context * side / self.size)
        crops = cutting.traced_normalised(crops) if self.normalise else crops
        shape = np.log(sizes(boxes)[:, 0] / sizes(boxes)[:, 1])
        across, down = symmetry.sum(axis=1).astype(int).tolist()
        crops = crops[..., ::down, ::across]
        if not symmetry[0, 0]:  # a quarter turn
            crops, shape = crops.transpose(0, 1, 3, 2), -shape
        return np.column_stack([traced_rows(crops, self._window, self.descriptor), shape])

    def standardise(self, rows: Floats) -> Callable[[AffineMap], AffineMap]:
        """Centre the rows in place, give each part one weight, and all a variance of 1.

        The result turns a map of such rows into one of plain rows.
        """
        side = self.size + 2 * self.descriptor.margin
        blank = np.zeros((1, 1, side, side), np.uint8)
        widths = describe_patches(blank, self._window, self.descriptor).part_widths
        mean, spread = rows.mean(axis=0), rows[:: len(rows) // 2000 + 1].std(axis=0)
        gains = []
        for part in np.split(spread[:-1], np.cumsum(widths)[:-1]):
            gain = 1 / (part + 0.3 * part.mean() + 1e-6)  # features that hardly vary stay small
            gains.append(gain / (np.linalg.norm(gain * part) * np.sqrt(len(widths)) + 1e-6))
        gain = np.concatenate([*gains, [SHAPE_WEIGHT]], dtype=np.float32)
        rows -= mean
        rows *= gain

        def for_plain_rows(mapping: AffineMap) -> AffineMap:
            matrix = np.ascontiguousarray(mapping.matrix * gain[:, None], np.float32)
            return AffineMap(matrix, (mapping.offset - mean @ matrix).astype(np.float32))

        return for_plain_rows

    @abstractmethod
    def _others(self, found: Boxes, sample: Sample, count: int, rng: np.random.Generator) -> Boxes:
        """Up to `count` examples from what reaches this stage in a training image, best first."""

    def gather(self, data: StageData, classes: Collection[str]) -> Examples:
        """Copies of the objects, the boxes that earlier stages pass on, and random ones."""
        order = data.generator(self.name).permutation(len(data.samples))
        shown = np.array([len(data.samples[index].objects) > 0 for index in order])
        chosen = np.sort([*order[shown][:MOST_IMAGES], *order[~shown][: MOST_IMAGES // 2]])
        samples = [data.samples[index] for index in chosen]
        copies = copies_per_object(samples, self.examples * self.object_share)
        quota = self.examples * (1 - self.object_share) / len(samples)
        shapes = sizes(np.vstack([sample.objects for sample in samples]))
        width, height = data.pipeline.window.object

        def of_image(index: int) -> Iterator[Examples]:
            sample, rng = (
                in_context(samples[index], data.pipeline.window),
                data.generator(self.name, index + 1),
            )
            picture = self.open(image := read_image(sample.image))
            counts = [int(copies[label] + rng.random()) for label in sample.object_labels]
            objects = sample.objects.repeat(counts, axis=0)
            count = int(quota + rng.random())
            found = data.detector.candidates(image).ranked().boxes
            others = self._others(
                found[are_known(found, sample)], sample, round(count * (1 - RANDOM_SHARE)), rng
            )
            places = rng.random((int(quota * RANDOM_SHARE + rng.random()), 2)) * (
                picture.width,
                picture.height,
            )
            anywhere = boxes_around(places, rng.choice(shapes, len(places)))
            boxes = np.vstack([self._copies(objects, width / height, rng), others, anywhere])
            boxes = boxes[are_known(boxes, sample)]
            shrunk = rng.random(len(boxes)) < self.shrunk
            for scale, part in ((1.0, boxes[~shrunk]), (0.5, boxes[shrunk])):
                source = picture if scale == 1 or not len(part) else Picture(picture.halved())
                for start in range(0, len(part), BATCH):
                    some = part[start : start + BATCH]
                    views = Views.draw(some, self.rotation, self.mirror, self.turns, rng)
                    rows = self.rows(source, some * scale, views)
                    yield Examples(
                        rows, *_targets(some, views, sample, classes), np.full(len(some), index)
                    )

        results = ordered_map(lambda index: list(of_image(index)), range(len(samples)), data.jobs)
        parts = [
            part for own in track(results, f"Crops for {self.name}", len(samples)) for part in own
        ]
        return Examples(*map(np.concatenate, zip(*parts, strict=True)))

    def _copies(self, objects: Boxes, aspect: float, rng: np.random.Generator) -> Boxes:
        return jittered(objects, rng.choice(self.spreads, (len(objects), 1)), rng)


def _targets(
    boxes: Boxes, views: Views, sample: Sample, classes: Collection[str]
) -> tuple[Array, Array]:
    overlaps = iou(boxes, sample.objects)
    nearest = sample.objects[overlaps.argmax(axis=1)] if overlaps.size else boxes
    own = sample.object_labels[:, None] == np.array(list(classes))
    return (overlaps[:, :, None] * own).max(axis=1, initial=0), views.moves(boxes, nearest)
