"""What the author of a component needs beyond the names at the top of the package.

`components.pyi` lists them. Each is imported on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub("slidebox", __file__)
