"""
Several cameras: an ensemble of classifiers
===========================================

`view-ensemble` tells front, rear and background apart in each view. A second classifier then
weighs those scores.
"""

from plots import show_room
from scenes import ROOM, room

import slidebox

spec = slidebox.load_spec(ROOM, {"classifier": "view-ensemble"})
show_room(slidebox.fit(spec, room("train", 20), "head").detector)
