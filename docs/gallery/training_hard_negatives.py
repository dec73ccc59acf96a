"""
Training: hard negatives
========================

Random background is easy to reject. Each round of mining scans the training images, and adds the
background windows that score highest. These are the windows that reach a low threshold before and
after.
"""

import matplotlib.pyplot as plt
from plots import draw_boxes, panels
from scenes import QUICK, new_scene, signs

import slidebox

for axes, rounds in zip(panels("Random negatives only", "Two rounds"), (0, 2), strict=True):
    spec = slidebox.load_spec(QUICK, {"training.random_negatives": 100, "training.rounds": rounds})
    boxes, _ = slidebox.fit(spec, signs(20)).detector.scan(new_scene(), threshold=-0.4)
    draw_boxes(axes, new_scene(), boxes)
plt.show()
