"""
Several cameras: lifting by pooled scores
=========================================

With `pool`, `slidebox.lift` uses `pooled-scores`. It scores each volume's window in every view
with the 2D model's scan, and joins those scores.
"""

from plots import show_room
from scenes import head_detector, room

import slidebox

cameras = room("test", 1)[0].image.rig.cameras
region, size = [-1.2, -1.2, 1.1, 1.2, 1.2, 1.8], [0.24, 0.24, 0.24]  # in metres
show_room(slidebox.lift(head_detector(), cameras, region, size, "sphere", step=0.06, pool="mean"))
