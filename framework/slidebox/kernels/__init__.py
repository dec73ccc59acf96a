"""Building blocks for Numba kernels."""

import lazy_loader

from slidebox.kernels import lanes as lanes  # a public name, which is looked up on this package

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
