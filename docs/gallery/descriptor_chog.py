"""
Descriptor: circular HOG
========================

`chog` pools gradients in discs that are cut into rings and sectors, where HOG has square cells.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("chog", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
