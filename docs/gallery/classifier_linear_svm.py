"""
Classifier: linear SVM
======================

`linear-svm` is the default. Its boundary is flat, so a whole scan is one filter over the features.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"classifier": "linear-svm"})
show_classifier(slidebox.fit(spec, signs(20)).detector)
