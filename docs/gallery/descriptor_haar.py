"""
Descriptor: Haar wavelets
=========================

`haar` measures the contrast between the halves of squares of several sizes, as in Papageorgiou and
Poggio's detector.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("haar", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
