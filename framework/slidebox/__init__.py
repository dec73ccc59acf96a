"""Fast sliding-window object detection from interchangeable parts.

`__init__.pyi` lists the names at the top: what users call, and what a simple plugin is made of.
It also lists the public modules that hold the rest. Each name is imported on first use, so that a
command pays only for the libraries it needs.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
