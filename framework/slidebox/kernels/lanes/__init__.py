"""`COUNT` floats as one value, for kernels that must run at the processor's full width.

Numba vectorises only simple innermost loops, and silently stops when one changes a little.
A kernel written on lanes is vector code by construction, and keeps its sums in registers. A value
is one register of AVX-512 or AVX2, or two of NEON.

Lanes support + - * / and < > ==, with each other and with numbers. All of this works inside
kernels only. The functions are in `operations.py`, which imports Numba, and so is not imported
before a kernel is compiled.
"""

from typing import TYPE_CHECKING, Any

from slidebox.kernels.jit import on_first_use
from slidebox.kernels.jit import operation as operation
from slidebox.kernels.processor import FEATURES as FEATURES

type Lanes = Any

COUNT = 16 if "+avx512f" in FEATURES else 8

if TYPE_CHECKING:
    from slidebox.kernels.lanes.operations import *  # noqa: F403
else:
    __getattr__ = on_first_use(f"{__name__}.operations")
