"""
Classifier: any of scikit-learn's
=================================

`sklearn` takes a classifier of scikit-learn by its class name. A linear one, as here, scans as
fast as `linear-svm`.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(
    QUICK, {"classifier": {"name": "sklearn", "estimator": "LogisticRegression"}}
)
show_classifier(slidebox.fit(spec, signs(20)).detector)
