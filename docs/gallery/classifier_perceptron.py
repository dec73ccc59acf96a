"""
Classifier: perceptron
======================

`perceptron` is a network with one hidden layer. It gains from many varied examples, and is mostly
used in `rescoring`.
"""

from plots import show_classifier
from scenes import QUICK, signs

import slidebox

spec = slidebox.load_spec(QUICK, {"classifier": {"name": "perceptron", "units": 32, "epochs": 60}})
show_classifier(slidebox.fit(spec, signs(20)).detector)
