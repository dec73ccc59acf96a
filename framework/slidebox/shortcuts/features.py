"""The features of an image, without a detector."""

from collections.abc import Mapping
from typing import Any, TypeAlias

from attrs import frozen

from slidebox.core.descriptor import Descriptor
from slidebox.core.window import Lattice, Window
from slidebox.images.decode import ImageLike, read_image
from slidebox.images.picture import Picture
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
    height, width = pixels.shape[:2]
    if size is None:
        chosen = _descriptor(descriptor, _WholeImage((width, height), (width, height)))
        whole = width - width % chosen.step, height - height % chosen.step
        if min(whole) < 4:
            raise SlideboxError(f"An image of {width}x{height} is too small for {chosen.name}.")
        window: Window = _WholeImage(whole, whole)
        step = 1.0, 1.0
    else:
        window = structure({"size": size}, Window)
        chosen = _descriptor(descriptor, window)
        step = width / window.size[0], height / window.size[1]
    check_alone(chosen, window)
    lattice, margin = Lattice(window, chosen.step, 1, 1), chosen.margin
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


def _descriptor(descriptor: DescriptorLike, window: Window) -> Descriptor:
    return structure(descriptor, Descriptor, window)
