"""
Scanner: the image pyramid
==========================

`pyramid` slides one window over smaller and smaller copies of the image, and so finds objects of
every size. Each dot is the middle of a window at one of three scales, and grows with its score.
"""

import matplotlib.pyplot as plt
from plots import panels
from scenes import QUICK, new_scene, signs

import slidebox
from slidebox.boxes import centres

detector = slidebox.fit(slidebox.load_spec(QUICK), signs(20)).detector
image, heights = new_scene(), (30, 40, 50)
for axes, height in zip(panels(*(f"Objects of {h} px" for h in heights)), heights, strict=True):
    boxes, scores = detector.scan(image, threshold=-10, min_size=height, max_size=height)
    axes.imshow(image)
    axes.scatter(*centres(boxes).T, s=(30 * (scores + 1)).clip(1), c="lime", linewidths=0)
plt.show()
