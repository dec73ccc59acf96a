"""Building blocks for Numba kernels."""

from slidebox.kernels import lanes as lanes  # a public name, which is looked up on this package
