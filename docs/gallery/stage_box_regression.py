"""
Stage: box regression
=====================

`box-regression` moves and resizes each box onto its object. The scan can then take coarse steps,
as it does here.
"""

from plots import show_stages
from scenes import QUICK, new_scene, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"scanner.scale_step": 1.4, "stages": ["box-regression"]})
show_stages(slidebox.fit(spec, signs(20), "sign").detector, new_scene())
