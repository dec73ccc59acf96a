"""
Descriptor: several side by side
================================

`concat` joins the features of other descriptors. HOG with LBP is the usual pair, since one sees
outline and the other texture.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure({"name": "concat", "parts": ["hog", "lbp"]}, slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
