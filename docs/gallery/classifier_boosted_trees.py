"""
Classifier: boosted trees
=========================

`boosted-trees` adds up many small decision trees, and gives a window up as soon as its sum falls
too low. With `channels`, this is the ACF detector.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(
    QUICK, {"descriptor": "channels", "classifier": {"name": "boosted-trees", "trees": 128}}
)
show_classifier(slidebox.fit(spec, signs(20)).detector)
