"""
Descriptor: HOG
===============

`hog` is Dalal and Triggs' histogram of oriented gradients. Each cell counts the directions of its
edges, and blocks of cells are normalised together. A stroke in the drawing runs along an edge.
"""

from plots import show_features
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
descriptor = slidebox.structure("hog", slidebox.Descriptor)
show_features(image, descriptor, slidebox.features(image, descriptor))
