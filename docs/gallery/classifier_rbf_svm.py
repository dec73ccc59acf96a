"""
Classifier: Gaussian SVM
========================

`rbf-svm` can learn a curved boundary. A linear SVM goes first and gives up the clear background,
since the kernel is costly.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"classifier": "rbf-svm"})
show_classifier(slidebox.fit(spec, signs(20)).detector)
