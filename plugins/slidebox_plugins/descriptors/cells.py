"""Choosing a cell size for a window."""

from collections.abc import Iterable

from slidebox import Window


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
