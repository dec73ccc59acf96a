"""
Several cameras: explaining away
================================

The stage `explain-away` accepts the likeliest volume, and then rescores the others by what it
hides and which of their windows it shares. It should get nearly every volume, so the scan's
suppressor has a small radius.
"""

from plots import show_room
from scenes import ROOM, room

import slidebox

changes = {"suppressor.radius": 0.3, "stages": ["explain-away"], "final_suppressor": "distance"}
show_room(slidebox.fit(slidebox.load_spec(ROOM, changes), room("train", 20), "head").detector)
