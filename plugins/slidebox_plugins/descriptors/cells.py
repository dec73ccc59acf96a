"""Square cells: choosing their size for a window, and summing pixels over them."""

from collections.abc import Iterable

import numpy as np

from slidebox import Floats, Pipeline, Planes, Window, kernel, lanes
from slidebox.components import CellDescriptor
from slidebox.kernels import round_up


def suitable_cell(
    window: Window, cells_across: float, candidates: Iterable[int] = range(2, 33)
) -> int:
    """The size that divides the window and comes nearest to that many cells on its shorter side."""
    wanted, sizes = min(window.size) / cells_across, list(candidates)
    dividing = [size for size in sizes if not any(side % size for side in window.size)]
    return min(dividing or sizes, key=lambda size: max(size / wanted, wanted / size))


def require_fit(window: Window, block: int, stride: int) -> None:
    """Refuse a window that blocks of this size, this far apart, do not cover exactly."""
    nearest = [block + max(0, round((side - block) / stride)) * stride for side in window.size]
    if tuple(nearest) != window.size:
        raise ValueError(
            f"blocks of {block} px, {stride} px apart, do not fit window.size = "
            f"{list(window.size)}. The nearest size that they fit is {nearest}."
        )


class SquareCells(CellDescriptor):
    """A descriptor whose window is a whole number of cells, side by side."""

    cell: int
    call_cost = 6000

    def check(self, pipeline: Pipeline) -> None:
        require_fit(pipeline.window, self.cell, self.cell)

    @property
    def step(self) -> int:
        return self.cell

    def span(self, window: Window) -> tuple[int, int]:
        """A window's columns and rows of cells."""
        return window.size[0] // self.cell, window.size[1] // self.cell


@kernel
def square_sums(image: Planes, side: int, border: int) -> Floats:
    """The sum over each square of `side` pixels, inside a border."""
    rows, columns = (image.shape[1] - 2 * border) // side, (image.shape[2] - 2 * border) // side
    sums = np.empty(len(image) * rows * columns + lanes.COUNT, np.float32)
    band = np.empty((round_up(columns, lanes.COUNT) + 1) * side, np.float32)
    for channel in range(len(image)):
        for row in range(rows):  # in order, since a row's last vector spills into the next
            band.fill(0)
            for y in range(border + row * side, border + (row + 1) * side):
                pixels = image[channel, y][border:]
                for x in range(columns * side):
                    band[x] += np.float32(pixels[x])
            for column in range(0, columns, lanes.COUNT):
                total = lanes.full(0)
                for within in range(side):
                    total += lanes.load_every(band, column * side + within, side)
                lanes.store(sums, (channel * rows + row) * columns + column, total)
    return sums[: len(image) * rows * columns].reshape(len(image), rows, columns)
