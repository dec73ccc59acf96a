"""
Several cameras: pooled views
=============================

`pooled-views` scores each view with one classifier, and takes the mean. Nothing that it learns
belongs to one camera.
"""

from plots import show_room
from scenes import ROOM, room

import slidebox

spec = slidebox.load_spec(ROOM, {"classifier": "pooled-views"})
show_room(slidebox.fit(spec, room("train", 20), "head").detector)
