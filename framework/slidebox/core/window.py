"""The sliding window, and the positions that it takes."""

from attrs import Factory, frozen

from slidebox.core.component import parameter


@frozen
class Window:
    """The patch that a descriptor sees, and the object in its middle."""

    size: tuple[int, int] = parameter(help="Width and height in pixels.", at_least=4, at_most=1024)
    object: tuple[float, float] = parameter(
        Factory(lambda window: window.size, takes_self=True),
        "Width and height of the object in the middle of the window; the whole window if left out.",
        at_least=1,
        at_most=2048,
    )


@frozen
class Lattice:
    """Windows `stride` pixels apart, numbered row by row."""

    window: Window
    stride: int
    columns: int
    rows: int

    def __len__(self) -> int:
        return self.columns * self.rows

    def extent(self, margin: int = 0) -> tuple[int, int]:
        """The width and height that the windows cover, with `margin` on every side."""
        width, height = self.window.size
        return (
            (self.columns - 1) * self.stride + width + 2 * margin,
            (self.rows - 1) * self.stride + height + 2 * margin,
        )
