"""
Reducer: any of scikit-learn's
==============================

`sklearn` takes a transformer of scikit-learn by its class name. It gets a copy of each window, so
it scans more slowly than `pca` and `pls`.
"""

from plots import show_reducer
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(
    QUICK,
    {"reducer": {"name": "sklearn", "estimator": "TruncatedSVD", "options": {"n_components": 20}}},
)
show_reducer(slidebox.fit(spec, signs(20)))
