"""The features of an image, without a detector."""

import json
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from attrs import frozen

from slidebox.core.descriptor import Descriptor
from slidebox.core.window import Lattice, Window
from slidebox.images.decode import ImageLike, read_image
from slidebox.images.picture import Picture
from slidebox.registry import installed
from slidebox.specs.alone import check_alone
from slidebox.support.arrays import Floats
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure

type DescriptorLike = str | Mapping[str, Any] | Descriptor
type Plan = tuple[Descriptor, Lattice, tuple[float, float]]


@frozen
class _WholeImage(Window):
    """A window without the bounds that suit a sliding one."""

    size: tuple[int, int]
    object: tuple[float, float]


def features(
    image: ImageLike, descriptor: DescriptorLike = "hog", size: tuple[int, int] | None = None
) -> Floats:
    """The features of an image, taken as one window. Context past the edge repeats the last pixel.

    Parameters
    ----------
    image
        A path, a Pillow image or an array.
    descriptor
        A name, a table as in a spec, or an instance.
    size
        The width and height to resize to. Otherwise an incomplete last row or column of cells is
        left out.

    Returns
    -------
    ndarray
        One row of float32.

    Examples
    --------
    >>> slidebox.features("photo.jpg", {"name": "lbp", "cell": 16}, size=(32, 32)).shape
    (236,)
    """
    pixels = read_image(image)
    try:
        request = json.dumps([descriptor, size, pixels.shape[1::-1]])
    except TypeError:  # it holds an instance, whose name may not tell it from another
        chosen, lattice, step = _plan(descriptor, size, pixels.shape[1::-1])
    else:
        chosen, lattice, step = _known_plan(request, installed().edition)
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
    """Dalal and Triggs' features of an image.

    Parameters
    ----------
    image, size
        As for `features`.
    cell, block, bins
        A cell's side in pixels, a block's side in cells, and the number of orientations.
    **parameters
        Any others that `slidebox plugins hog` lists.

    Returns
    -------
    ndarray
        Ordered by block row, block column, cell row, cell column and bin.

    Examples
    --------
    >>> slidebox.hog("photo.jpg", size=(64, 128)).shape
    (3780,)
    """
    table = {**parameters, "name": "hog", "cell": cell, "block": block, "bins": bins}
    return features(image, table, size)


@lru_cache(256)
def _known_plan(request: str, edition: int) -> Plan:
    """Checking a request takes longer than describing a small image."""
    return _plan(*json.loads(request))


def _plan(descriptor: DescriptorLike, size: Any, image_size: Sequence[int]) -> Plan:
    """The descriptor, its one window, and the step to sample the image at."""
    width, height = image_size
    window: Window = _WholeImage((width, height), (width, height))
    if size is not None:
        window = structure({"size": size}, Window)
    chosen = structure(descriptor, Descriptor, window)
    step = width / window.size[0], height / window.size[1]
    if size is None:
        whole = width - width % chosen.step, height - height % chosen.step
        if min(whole) < 4:
            raise SlideboxError(f"An image of {width}x{height} is too small for {chosen.name}.")
        window = _WholeImage(whole, whole)
    check_alone(chosen, window)
    return chosen, Lattice(window, chosen.step, 1, 1), step
