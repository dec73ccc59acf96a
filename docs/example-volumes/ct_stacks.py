"""A scanner and a label format for stacks of slices, each stack in a `.npy` file."""

import json
from functools import partial
from pathlib import Path

import numpy as np
from attrs import frozen

import slidebox
from slidebox.boxes import Cuboids


@frozen(kw_only=True)
class Slabs(slidebox.Scanner):
    """Slides a window of several slices through a stack, at the stack's own scale."""

    name = "slabs"
    suffixes = (".npy",)
    geometry = Cuboids()

    depth: int = slidebox.parameter(5, "The slices in a window.", at_least=1)

    def row_shape(self, shape):
        return {"slice": self.depth, **shape}

    def open(self, image, window, descriptor):
        try:
            stack = image if isinstance(image, np.ndarray) else np.load(image)
        except (EOFError, ValueError) as error:
            raise slidebox.SlideboxError(f"{image} is not a stack: {error}") from None
        slices = [slidebox.Picture(pixels, descriptor.uses_colour) for pixels in stack]
        return Stack(slices, self.depth, window, descriptor)

    def example_input(self, image):
        return np.stack([image] * (self.depth + 2))


@frozen(eq=False)
class Stack(slidebox.Scene):
    slices: list[slidebox.Picture]
    depth: int
    window: slidebox.Window
    descriptor: slidebox.Descriptor

    @property
    def lattice(self):
        stride, extent = self.descriptor.step, (self.slices[0].width, self.slices[0].height)
        columns, rows = (np.subtract(extent, self.window.size) // stride + 1).clip(0).tolist()
        return slidebox.Lattice(self.window, stride, columns, rows)

    @property
    def first_slices(self):
        return range(len(self.slices) - self.depth + 1 if len(self.lattice) else 0)

    def regions(self, min_size, max_size):
        wanted = (min_size or 0) <= self.window.object[1] <= (max_size or np.inf)
        return [partial(self.slab, z) for z in self.first_slices if wanted]

    def slab(self, z):
        lattice, margin = self.lattice, self.descriptor.margin
        planes = [
            picture.sample((-margin, -margin), (1, 1), lattice.extent(margin))
            for picture in self.slices[z : z + self.depth]
        ]
        features = slidebox.SideBySide([self.descriptor.describe(p, lattice) for p in planes])
        return slidebox.Windows(features, partial(self.boxes, z))

    def boxes(self, z, indices):
        row, column = np.divmod(indices, self.lattice.columns)
        middles = np.column_stack([column, row]) * self.lattice.stride
        middles = np.insert(middles + np.divide(self.window.size, 2), 2, z + self.depth / 2, axis=1)
        return slidebox.boxes_around(middles, np.array([*self.window.object, self.depth]))

    def rows(self, boxes, mirror=False):
        length = self.descriptor.length(self.window)
        rows = np.empty((len(boxes), self.depth, length), np.float32)
        for box, row in zip(boxes, rows, strict=True):
            first = round((box[2] + box[5] - self.depth) / 2)
            for at, z in enumerate(np.arange(first, first + self.depth)):
                picture, face = (
                    self.slices[z.clip(0, len(self.slices) - 1)],
                    box[None, [0, 1, 3, 4]],
                )
                row[at] = slidebox.window_rows(picture, face, self.window, self.descriptor, mirror)
        return rows.reshape(len(boxes), self.depth * length)

    def random_boxes(self, count, rng):
        slabs = [self.boxes(z, np.arange(len(self.lattice))) for z in self.first_slices]
        return rng.permutation(np.vstack([np.empty((0, 6)), *slabs]))[:count]


@frozen(kw_only=True)
class StackLabels(slidebox.DataFormat):
    """A `stacks.json` like {"a.npy": [[x1, y1, z1, x2, y2, z2]]}, beside the stacks."""

    name = "stack-labels"

    @classmethod
    def recognises(cls, path: Path):
        return path.name == "stacks.json"

    def read(self, path, split, problems):
        for name, boxes in json.loads(slidebox.read_text(path)).items():
            file = path.parent / name
            yield slidebox.Sample(str(file), file, np.reshape(boxes, (-1, 6)))
