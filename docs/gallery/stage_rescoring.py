"""
Stage: rescoring
================

`rescoring` gives the few boxes that survive a cheap scan to a costlier classifier. Here the scan
reads plain pixels, and the stage reads HOG. Its scores are log-odds.
"""

from plots import show_stages
from scenes import QUICK, new_scene, signs

import slidebox

stage = {
    "name": "rescoring",
    "descriptor": "hog",
    "classifier": "rbf-svm",
    "negatives": "survivors",
}
pixels = {"name": "pixels", "normalise": True}
spec = slidebox.load_spec(QUICK, {"descriptor": pixels, "scanner.stride": 3, "stages": [stage]})
show_stages(slidebox.fit(spec, signs(20), "sign").detector, new_scene())
