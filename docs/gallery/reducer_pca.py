"""
Reducer: principal components
=============================

`pca` keeps the directions in which the features vary most, without looking at the classes. A
linear classifier folds it into its filter, so the scan costs no more.
"""

from plots import show_reducer
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"reducer": {"name": "pca", "components": 20}})
show_reducer(slidebox.fit(spec, signs(20)))
