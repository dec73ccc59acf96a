"""Whether a model searches over angles."""

from collections.abc import Sequence

import numpy as np

from slidebox.boxes.aligned import volumes
from slidebox.boxes.turned import bounds_of, wrap_angles
from slidebox.core.sample import Sample

TILTED, SOME = 5, 0.1
"""Labels turn if such a share of them is tilted by so many degrees."""
RECTANGULAR = 0.95


def labels_turn(samples: Sequence[Sample]) -> bool:
    """Whether objects were labelled with turned boxes, as opposed to upright or free outlines."""
    if any(sample.turned is None for sample in samples):
        return False
    boxes = np.vstack([sample.objects for sample in samples])
    turned = np.vstack([sample.outlines for sample in samples])
    tilted = abs(wrap_angles(turned[:, 4], 90)) > TILTED
    # The corners of the least rectangle around a free outline stick out of its upright box.
    fill = volumes(boxes[tilted]) / volumes(bounds_of(turned[tilted]))
    return bool(tilted.mean() >= SOME and np.median(fill) > RECTANGULAR)
