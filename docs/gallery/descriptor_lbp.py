"""
Descriptor: local binary patterns
=================================

`lbp` compares each pixel with its eight neighbours, and counts the patterns in each cell. It
describes texture, and is unchanged by any change of light that keeps the order of the grey values.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("lbp", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
