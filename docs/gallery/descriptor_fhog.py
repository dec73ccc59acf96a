"""
Descriptor: Felzenszwalb's HOG
==============================

`fhog` folds the four normalisations of each cell into 31 values, and keeps the sign of the
gradient. It is the descriptor of dlib's detectors.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("fhog", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
