"""
Descriptor and stage: learned filters
=====================================

The descriptor `convnet` is a tiny network that scores each window and moves its box. The stage
`convnet` is a larger one that looks again at what is left. Training them needs PyTorch and
thousands of objects, so this example shows the bundled `face`, which is made of the two.
"""

from plots import show_stages
from skimage import data

import slidebox

show_stages(slidebox.load("face"), data.astronaut())
