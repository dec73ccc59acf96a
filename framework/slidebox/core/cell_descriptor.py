"""Descriptors that work in two steps, with a grid of cells between them."""

from abc import abstractmethod

from slidebox.core.descriptor import Descriptor
from slidebox.core.features import Features
from slidebox.core.window import Lattice
from slidebox.support.arrays import Array, Floats, Planes


class CellDescriptor(Descriptor):
    """A fast pyramid can resample its cells, and skip the first step at most scales."""

    @property
    @abstractmethod
    def inset(self) -> float:
        """How far the middle of the outermost cells is from each edge of the image."""

    @abstractmethod
    def cells(self, image: Planes) -> Floats:
        """(channels, rows, columns), `step` pixels apart. Spare columns may follow."""

    @abstractmethod
    def windows(self, cells: Floats, lattice: Lattice) -> Features:
        """The lattice's windows, from the cells of an image of `lattice.extent(margin)`."""

    def describe(self, image: Planes, lattice: Lattice) -> Features:
        return self.windows(self.cells(image), lattice)

    def cells_to_onnx(self, images: Array) -> Floats:
        """`cells` of each traced image, with no spare columns."""
        raise self.not_exportable()

    def windows_to_onnx(self, cells: Floats, lattice: Lattice) -> Features:
        """`windows` of those cells."""
        raise self.not_exportable()

    def to_onnx(self, images: Array, lattice: Lattice) -> Features:
        return self.windows_to_onnx(self.cells_to_onnx(images), lattice)
