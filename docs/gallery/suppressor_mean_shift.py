"""
Suppressor: mean shift
======================

`mean-shift` moves each box to the weighted mean of its neighbours, in position and in scale. The
boxes that it leaves lie between the windows.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("mean-shift", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
