"""
Classifier: whitened HOG
========================

`lda` is linear discriminant analysis: the mean object less the mean background, whitened by the
background's covariance. It trains in one step, with no solver to converge.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"classifier": "lda"})
show_classifier(slidebox.fit(spec, signs(20)).detector)
