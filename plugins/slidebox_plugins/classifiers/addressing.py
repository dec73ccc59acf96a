"""For scorers that read features where they lie, a vector of windows at a time."""

import numpy as np

from slidebox import lanes
from slidebox.components import Addressed


def with_whole_vectors(table: Addressed) -> Addressed:
    """With room to read a whole vector of windows from a row that has fewer."""
    if table.columns >= lanes.COUNT:
        return table
    return table._replace(values=np.append(table.values, np.zeros(lanes.COUNT, np.float32)))
