"""
Suppressor: by distance
=======================

`distance` drops the boxes whose centre is near that of a better one. It suits objects of one size,
and volumes in 3D.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("distance", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
