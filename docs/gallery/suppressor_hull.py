"""
Suppressor: dlib's rule
=======================

`hull` is greedy suppression with dlib's test, which divides the shared area by that of the box
around both.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("hull", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
