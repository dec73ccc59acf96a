"""The features of an image, without a detector."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, TypeAlias

from attrs import field, frozen

from slidebox.core.descriptor import Descriptor
from slidebox.core.window import Lattice, Window
from slidebox.images.decode import ImageLike, read_image
from slidebox.images.picture import Picture
from slidebox.registry import installed
from slidebox.shortcuts.pipelines import check_alone
from slidebox.specs.structure import structure
from slidebox.support.arrays import Floats
from slidebox.support.errors import SlideboxError

DescriptorLike: TypeAlias = str | Mapping[str, Any] | Descriptor


@frozen
class _WholeImage(Window):
    """A window without the bounds that suit a sliding one."""

    size: tuple[int, int]
    object: tuple[float, float]


def features(
    image: ImageLike, descriptor: DescriptorLike = "hog", size: tuple[int, int] | None = None
) -> Floats:
    """The features of an image, taken as one window.

    `descriptor` is a name, a table as in a spec, or an instance. The image is resized to `size`
    (width, height) if that is given; otherwise an incomplete last row or column of cells is left
    out. Context beyond the edge repeats the last pixel.
    """
    pixels = read_image(image)
    key = repr((descriptor, size)), type(descriptor), installed().edition
    chosen, lattice, step = _plan(_Request(descriptor, size, pixels.shape[1::-1], key))
    margin = chosen.margin
    corner = -margin * step[0], -margin * step[1]
    planes = Picture(pixels, chosen.uses_colour).sample(corner, step, lattice.extent(margin))
    return chosen.describe(planes, lattice).matrix().reshape(-1)


def hog(
    image: ImageLike,
    *,
    cell: int = 8,
    block: int = 2,
    bins: int = 9,
    size: tuple[int, int] | None = None,
    **parameters: Any,
) -> Floats:
    """Dalal and Triggs' features of an image: 3,780 values for 64x128 pixels.

    They are ordered by block row, block column, cell row, cell column and bin.
    `slidebox plugins hog` lists the other parameters.
    """
    table = {**parameters, "name": "hog", "cell": cell, "block": block, "bins": bins}
    return features(image, table, size)


@frozen
class _Request:
    descriptor: DescriptorLike = field(eq=False)
    size: tuple[int, int] | None = field(eq=False)
    image_size: tuple[int, ...]
    key: Hashable
    """Stands for the first two, which may be a dictionary and a list."""


@lru_cache(256)  # checking a request takes longer than describing a small image
def _plan(request: _Request) -> tuple[Descriptor, Lattice, tuple[float, float]]:
    """The descriptor, its one window, and the step to sample the image at."""
    width, height = request.image_size
    window: Window = _WholeImage((width, height), (width, height))
    if request.size is not None:
        window = structure({"size": request.size}, Window)
    chosen = structure(request.descriptor, Descriptor, window)
    step = width / window.size[0], height / window.size[1]
    if request.size is None:
        whole = width - width % chosen.step, height - height % chosen.step
        if min(whole) < 4:
            raise SlideboxError(f"An image of {width}x{height} is too small for {chosen.name}.")
        window = _WholeImage(whole, whole)
    check_alone(chosen, window)
    return chosen, Lattice(window, chosen.step, 1, 1), step
