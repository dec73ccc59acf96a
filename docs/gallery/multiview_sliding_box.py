"""
Several cameras: the sliding box
================================

`sliding-box` moves a volume of the object's real size through the room. Its features are the
volume's windows in all the views, side by side, and any classifier can score them.
"""

from plots import show_room
from scenes import ROOM, room

import slidebox

spec = slidebox.load_spec(ROOM)
show_room(slidebox.fit(spec, room("train", 20), "head").detector)
