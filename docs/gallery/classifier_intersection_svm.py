"""
Classifier: intersection-kernel SVM
===================================

`intersection-svm` compares histograms by the sum of their minima. Its score is a sum of one curve
for each feature, so it scans far faster than other kernels.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"classifier": "intersection-svm"})
show_classifier(slidebox.fit(spec, signs(20)).detector)
