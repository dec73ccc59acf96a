"""
Suppressor: Soft-NMS
====================

`soft-nms` lowers the score of each box by its overlap with better ones, and drops it only when
little is left. Those that still score over -1.5 are shown.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("soft-nms", slidebox.Suppressor)
kept, lowered = suppressor.suppress(boxes, scores)
show_suppression(image, boxes, kept[lowered > -1.5], lowered[lowered > -1.5])
