"""
Stages: locate and classify
===========================

This is how `slidebox train` finds several classes with one scan. `locate` moves the four sides of
each box or drops it, and `classify` names what is in it.
"""

from plots import show_stages
from scenes import QUICK, new_scene, signs

import slidebox

kinds = "warning", "no entry", "ahead"
stages = [{"name": "locate", "examples": 600}, {"name": "classify", "examples": 300}]
spec = slidebox.load_spec(QUICK, {"stages": stages})
show_stages(slidebox.fit(spec, signs(20, kinds=kinds)).detector, new_scene(kinds=kinds))
