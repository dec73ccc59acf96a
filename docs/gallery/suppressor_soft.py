"""
Suppressor: a penalty for parts
===============================

`soft` drops clear duplicates. It only lowers the score of a box that lies partly in a better one,
since that may be a second, half hidden object.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure("soft", slidebox.Suppressor)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
