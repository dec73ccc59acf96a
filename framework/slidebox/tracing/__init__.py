"""ONNX graphs, recorded from NumPy code.

A `to_onnx` hook gets arrays that hold no values. Indexing, arithmetic and the common NumPy
functions on them add operators to a graph, so plain formulas serve both uses. `op` adds any other.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
