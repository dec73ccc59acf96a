"""A pyramid in an ONNX graph."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from slidebox import (
    Boxes,
    Indices,
    Lattice,
    Windows,
)
from slidebox.boxes import sizes
from slidebox.tracing import TracedDetections
from slidebox_plugins.scanners.power_law import ExactCells, TracedCells
from slidebox_plugins.scanners.pyramid_scene import Axis, PyramidScene


@frozen(eq=False)
class TracedScene(PyramidScene):
    """The same levels and tiles, in an ONNX graph."""

    exact_cells = TracedCells

    def hits(self, hits_in: Callable[[Windows], TracedDetections]) -> list[TracedDetections]:
        parts = [hits_in(region()) for region in self.regions(None, None)]
        most = self._limits(None, None)[1]
        return [each[sizes(each.boxes)[:, 1] <= most * (1 + 1e-4)] for each in parts]

    def _describe(
        self,
        scale: float,
        across: Axis,
        down: Axis,
        period: int,
        exact: ExactCells | None,
        most: float,
    ) -> Windows:
        descriptor, settings = self.descriptor, self.settings
        lattice, margin = Lattice(self.window, period, across.count, down.count), descriptor.margin
        (left, top), size = (across.start - margin, down.start - margin), lattice.extent(margin)
        if exact:
            cells = exact.resampled(scale, (left, top), size, np.array(settings.exponents))
            features = exact.descriptor.windows_to_onnx(cells, lattice)
        else:
            place = (left / scale, top / scale), (1 / scale, 1 / scale), size
            image = self.picture.sample(*place, settings.border)
            features = descriptor.to_onnx(image, lattice)

        def boxes(indices: Indices) -> Boxes:
            places = np.column_stack([indices % across.count, indices // across.count])
            corners = places * period + (across.start, down.start)
            return features.placed(indices, self._boxes(corners, scale))

        return Windows(features, boxes)
