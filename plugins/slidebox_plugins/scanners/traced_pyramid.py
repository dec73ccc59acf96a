"""A pyramid in an ONNX graph."""

from collections.abc import Callable

import numpy as np
from attrs import frozen

from slidebox import (
    Boxes,
    Indices,
    Windows,
)
from slidebox.boxes import sizes
from slidebox.tracing import TracedDetections
from slidebox_plugins.scanners.power_law import ExactCells, TracedCells
from slidebox_plugins.scanners.pyramid_scene import PyramidScene
from slidebox_plugins.scanners.sheets import Sheet


@frozen(eq=False)
class TracedScene(PyramidScene):
    """The same levels and tiles, in an ONNX graph."""

    exact_cells = TracedCells

    def hits(self, hits_in: Callable[[Windows], TracedDetections]) -> list[TracedDetections]:
        parts = [hits_in(region()) for region in self.regions(None, None)]
        most = self._search(None, None).limits()[1]
        return [each[sizes(each.boxes)[:, 1] <= most * (1 + 1e-4)] for each in parts]

    def _describe(self, sheet: Sheet, exact: ExactCells | None, most: float) -> Windows:
        ((scale, across, down, _),), lattice = sheet.tiles, sheet.lattice
        if exact:
            cells = exact.resampled(sheet, np.array(self.settings.exponents))
            features = exact.descriptor.windows_to_onnx(cells, lattice)
        else:
            x, y, step, _ = sheet.places[0].tolist()
            image = self.picture.sample((x, y), (step, step), sheet.size, self.settings.border)
            features = self.descriptor.to_onnx(image, lattice)

        def boxes(indices: Indices) -> Boxes:
            places = np.column_stack([indices % across.count, indices // across.count])
            corners = places * lattice.stride + (across.start, down.start)
            return features.placed(indices, self._boxes(corners, scale))

        return Windows(features, boxes)
