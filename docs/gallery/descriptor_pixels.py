"""
Descriptor: plain pixels
========================

`pixels` gives the grey values themselves. By default it evens out their brightness and contrast,
and adds the steps between neighbours, which are drawn on the right. It is a baseline, and the input
of classifiers that compute their own features.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("pixels", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
