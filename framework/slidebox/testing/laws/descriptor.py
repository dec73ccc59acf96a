"""Laws of descriptors."""

import numpy as np
from hypothesis import strategies as st

from slidebox.boxes.aligned import boxes_around
from slidebox.core.descriptor import Descriptor
from slidebox.core.patches import window_rows
from slidebox.core.window import Lattice
from slidebox.images.picture import Picture
from slidebox.support.arrays import Array, Floats, Planes
from slidebox.testing.law import (
    THREAD_REMEDY,
    Case,
    law,
    require,
    require_same,
    require_thread_safe,
)
from slidebox.testing.onnx_runner import EXPORT_REMEDY, run_traced
from slidebox.testing.strategies import EXTREMES, images

LOCAL_REMEDY = (
    "Use no pixel further than `margin` from the window: raise `margin`, and take no mean, "
    "maximum or position from the whole image."
)


def _lattice(case: Case[Descriptor], least: int = 1) -> Lattice:
    hop, columns, rows = (case.data.draw(st.integers(low, 3)) for low in (1, least, least))
    return Lattice(case.window, hop * case.component.step, columns, rows)


def _image(case: Case[Descriptor], lattice: Lattice) -> Array:
    colour = None if case.component.uses_colour else False
    return case.data.draw(images(lattice.extent(case.component.margin), colour, extremes=False))


def _planes(image: Array) -> Planes:
    return np.moveaxis(np.atleast_3d(image), 2, 0).copy()


def _matrix(case: Case[Descriptor], image: Array, lattice: Lattice) -> Floats:
    return case.component.describe(_planes(image), lattice).matrix()


@law("Make `length(window)` count what `describe` gives, whether the image is grey or RGB.")
def declared_length(case: Case[Descriptor]) -> None:
    """There is a float32 row for each window, of the length that it declares."""
    lattice = _lattice(case)
    features = case.component.describe(_planes(_image(case, lattice)), lattice)
    wanted, rows = (len(lattice), case.component.length(case.window)), features.matrix()
    for shape in ((len(features), features.width), rows.shape):
        require(shape == wanted, f"Windows by features is {shape}, not {wanted}.")
    require(rows.dtype == np.float32, f"The rows are {rows.dtype}.")


@law("Add a small constant before dividing by a norm or taking a logarithm.")
def finite(case: Case[Descriptor]) -> None:
    """Features are finite on flat images and on those of extreme contrast."""
    lattice = _lattice(case)
    shape = _image(case, lattice).shape
    for name, make in EXTREMES.items():
        rows = _matrix(case, make(shape), lattice)
        require(np.isfinite(rows).all(), f"A {name} image gives NaN or infinity.")


@law("Convert the pixels to floats before dividing, and let the cells span the window.", False)
def sees_the_object(case: Case[Descriptor]) -> None:
    """The features change when any one half of the window does."""
    lattice = Lattice(case.window, case.component.step, 1, 1)
    image = _image(case, lattice)
    before, (y, x) = _matrix(case, image, lattice), np.indices(image.shape[:2])
    top, left = y < y.mean(), x < x.mean()
    halves = {"top": top, "bottom": ~top, "left": left, "right": ~left}
    for name, half in halves.items():
        changed = [image.copy() for _ in range(3)]
        changed[0][half], changed[1][half] = 0, 254 - image[half]
        changed[2][half] = case.rng.integers(255, size=image[half].shape)
        seen = any((_matrix(case, other, lattice) != before).any() for other in changed)
        require(seen, f"The features are the same whatever is in the {name} half.")


@law("Work on a copy, such as `image.astype(np.float32)`.")
def input_untouched(case: Case[Descriptor]) -> None:
    """The image is the same afterwards."""
    lattice = _lattice(case)
    image = _image(case, lattice)
    case.component.describe(planes := _planes(image), lattice).matrix()
    require_same(planes, _planes(image), "The image after and before", tolerance=0)


@law(LOCAL_REMEDY)
def shift(case: Case[Descriptor]) -> None:
    """Shifting the image by a stride shifts the map of features by one window."""
    lattice = _lattice(case, least=2)
    image, stride = _image(case, lattice), lattice.stride
    whole = _matrix(case, image, lattice).reshape(lattice.rows, lattice.columns, -1)
    for x, y in ((1, 0), (0, 1)):
        rest = Lattice(case.window, stride, lattice.columns - x, lattice.rows - y)
        shifted = _matrix(case, image[y * stride :, x * stride :], rest)
        what = f"Shifted by ({x * stride}, {y * stride}) px and in place"
        require_same(shifted, whole[y:, x:].reshape(len(rest), -1), what)


@law(LOCAL_REMEDY)
def training_row(case: Case[Descriptor]) -> None:
    """The training row of a box equals the scanned window at that box."""
    descriptor, lattice = case.component, _lattice(case, least=2)
    image = _image(case, lattice)
    places = np.column_stack(np.divmod(np.arange(len(lattice)), lattice.columns)[::-1])
    centres = places * lattice.stride + descriptor.margin + np.divide(case.window.size, 2)
    boxes = boxes_around(centres, np.array(case.window.object))
    rows = window_rows(Picture(image, descriptor.uses_colour), boxes, case.window, descriptor)
    require_same(rows, _matrix(case, image, lattice), "Cut out and scanned")


@law("Make `dot`, `addressed` and `rows` agree on the order of the features, or return a `Grid`.")
def fast_path(case: Case[Descriptor]) -> None:
    """Filtering the features, or picking some rows, gives what the whole matrix gives."""
    lattice = _lattice(case, least=2)
    features = case.component.describe(_planes(_image(case, lattice)), lattice)
    rows, picked = features.matrix(), case.rng.integers(len(lattice), size=5)
    weights = case.rng.random(features.width, np.float32)
    require_same(features.rows(picked), rows[picked], "Picked rows and the matrix")
    require_same(features.dot(weights), rows @ weights, "`dot` and the matrix product", 1e-3)
    if table := features.addressed():
        row, column = picked[:, None] // table.columns, picked[:, None] % table.columns
        values = table.values.take(table.offsets + row * table.pitches + column)
        require_same(values, rows[picked], "`addressed` and the matrix")


@law("Take the picture's shape from `window`, and expect weights, which may be 0 or negative.")
def drawing(case: Case[Descriptor]) -> None:
    """`draw` gives a finite grey or RGB picture, or None, so that the report can be written."""
    length = case.component.length(case.window)
    for values in (case.rng.standard_normal(length, np.float32), np.zeros(length, np.float32)):
        if (picture := case.component.draw(values, case.window)) is not None:
            fits = picture.ndim >= 2 and picture.size and picture.shape[2:] in ((), (3,))
            require(fits, f"The picture's shape is {picture.shape}.")
            require(np.isfinite(picture).all(), "The picture has NaN or infinity.")


@law(THREAD_REMEDY)
def threads(case: Case[Descriptor]) -> None:
    """Threads can share it."""
    lattice = _lattice(case)
    image = _image(case, lattice)
    others = [image, 255 - image, image[::-1], image[:, ::-1]]
    require_thread_safe(lambda other: _matrix(case, other, lattice), others)


@law(EXPORT_REMEDY)
def onnx(case: Case[Descriptor]) -> None:
    """If it has `to_onnx`, the graph gives the same features."""
    for lattice in (_lattice(case), Lattice(case.window, case.component.step, 1, 1)):
        image = _image(case, lattice)

        def rows(images: Array, lattice: Lattice = lattice) -> list[Floats]:
            return [case.component.to_onnx(images, lattice).matrix()]

        if traced := run_traced(rows, _planes(image)[None].astype(np.float32)):
            wanted = _matrix(case, image, lattice)
            require(traced[0].shape == wanted.shape, f"The graph's rows are {traced[0].shape}.")
            # A tie between two gradients or two bins may fall either way. Fixed point rounds by
            # the same amount whatever the value, and a lone feature may be close to 0.
            error = np.linalg.norm(traced[0] - wanted) / max(float(np.linalg.norm(wanted)), 0.5)
            require(error < 0.02, f"The graph's features are {error:.1%} from Python's.")


LAWS = (
    declared_length,
    finite,
    sees_the_object,
    input_untouched,
    shift,
    training_row,
    fast_path,
    drawing,
    threads,
    onnx,
)
