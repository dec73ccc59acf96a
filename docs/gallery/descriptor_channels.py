"""
Descriptor: aggregated channels
===============================

`channels` gives the cell means of colour, of gradient magnitude and of six orientations. These are
Dollár's ACF, which are cheap to compute and suit `boosted-trees`. Each picture is one channel.
"""

import matplotlib.pyplot as plt
from skimage import data

import slidebox

image = data.astronaut()[32:224, 128:320]
cells = slidebox.features(image, {"name": "channels", "cell": 4}).reshape(48, 48, -1)
_, grid = plt.subplots(2, 5, figsize=(8, 3.2), layout="constrained")
for channel, axes in enumerate(grid.flat):
    axes.imshow(cells[..., channel], cmap="gray")
    axes.set_axis_off()
plt.show()
