"""
Suppressor: OpenCV's grouping
=============================

`neighbours` averages each group of similar boxes, as OpenCV's `groupRectangles` does. Here a group
needs two boxes, and its score is their number.
"""

from plots import show_suppression
from scenes import raw_hits

import slidebox

image, boxes, scores = raw_hits()
suppressor = slidebox.structure(
    {"name": "neighbours", "least": 2, "score": "count"}, slidebox.Suppressor
)
show_suppression(image, boxes, *suppressor.suppress(boxes, scores))
