"""
Suppressor: greedy
==================

`greedy` is the default. It keeps the best box, drops those that overlap it, and goes on with the
next best.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("greedy", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
