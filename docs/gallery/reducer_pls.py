"""
Reducer: partial least squares
==============================

`pls` keeps the directions that covary most with the class, so a few of them already separate the
object from the background.
"""

from plots import show_reducer
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"reducer": {"name": "pls", "components": 10}})
show_reducer(slidebox.fit(spec, signs(20)))
