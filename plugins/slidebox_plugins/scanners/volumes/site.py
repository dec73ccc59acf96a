"""What the sliding box takes from the data, and the model file keeps."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from attrs import frozen

from slidebox import Array, Detector, Sample, SlideboxError, parameter, structure
from slidebox.boxes import centres, sizes
from slidebox.components import model_from_bytes, stored_array, unstructure
from slidebox.multiview import Rig, Views

type Vector = tuple[float, float, float]
type Corners = tuple[Vector, Vector]


@frozen
class Layout:
    """The cameras, where they look, and for what."""

    rig: Rig
    region: Corners
    size: Vector = parameter(above=0)
    rolls: tuple[float, ...] = ()
    """The degrees by which each view is set upright, if any is."""

    def __attrs_post_init__(self) -> None:
        if len(self.rolls) not in (0, len(self.rig.cameras)):
            raise ValueError("there must be a roll for each camera.")

    @classmethod
    def of(cls, samples: Sequence[Sample], region: Corners | None, size: Vector | None) -> Layout:
        """What is not given comes from the rig, or else from the labels."""
        if not all(isinstance(sample.image, Views) for sample in samples):
            raise SlideboxError("The scanner sliding-box needs multi-view data, with cameras.")
        rig = samples[0].image.rig
        boxes = np.vstack([sample.objects.reshape(-1, 6) for sample in samples])
        region = region or rig.region
        if not len(boxes) and not (region and size):
            raise SlideboxError("Without labels, the sliding box needs a region and a size.")
        extent = np.array(size or np.median(sizes(boxes), axis=0))
        if not region:
            low, high = centres(boxes).min(axis=0), centres(boxes).max(axis=0)
            reach = extent * (1, 1, 0.5)
            region = _vector(low - reach), _vector(high + reach)
        return cls(rig, region, _vector(extent))


@frozen(eq=False)
class Site:
    layout: Layout
    finder: Detector | None = None
    """The 2D model of the focus of attention."""

    def arrays(self) -> dict[str, Array]:
        files = {"layout": json.dumps(unstructure(self.layout)).encode()}
        if self.finder:
            files["focus"] = self.finder.to_bytes()
        return {name: np.frombuffer(content, np.uint8) for name, content in files.items()}

    @classmethod
    def restore(cls, arrays: Mapping[str, Array], focused: bool) -> Site:
        def content(name: str) -> bytes:
            return stored_array(arrays, name, (None,), np.uint8).tobytes()

        try:
            layout = structure(json.loads(content("layout")), Layout)
        except ValueError, RecursionError:
            raise SlideboxError("the scanner's layout is not JSON") from None
        return cls(layout, model_from_bytes(content("focus")) if focused else None)


def _vector(values: Array) -> Vector:
    x, y, z = values.round(9).tolist()
    return x, y, z
