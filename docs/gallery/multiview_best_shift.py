"""
Several cameras: the best circular shift
========================================

`best-shift` learns each object with its most frontal view first. In detection it tries each view
as the first, so the object may face any way.
"""

from plots import show_room
from scenes import ROOM, room

import slidebox

spec = slidebox.load_spec(ROOM, {"classifier": "best-shift"})
show_room(slidebox.fit(spec, room("train", 20), "head").detector)
