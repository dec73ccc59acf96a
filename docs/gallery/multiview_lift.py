"""
Several cameras: lifting a 2D model
===================================

`slidebox.lift` needs only a 2D model and the cameras' calibration. Its default method,
`fused-detections`, runs the model in each view and finds the objects that explain those
detections.
"""

from plots import show_room
from scenes import head_detector, room

import slidebox

cameras = room("test", 1)[0].image.rig.cameras
region, size = [-1.2, -1.2, 1.1, 1.2, 1.2, 1.8], [0.24, 0.24, 0.24]  # in metres
show_room(slidebox.lift(head_detector(), cameras, region, size, "sphere", step=0.06))
