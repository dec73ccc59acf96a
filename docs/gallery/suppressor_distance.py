"""
Suppressor: by distance
=======================

`distance` drops the boxes whose centre is near that of a better one. It suits objects of one size,
and volumes in 3D.
"""

from scenes import raw_hits, show_suppression

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("distance", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
