"""`COUNT` unsigned 16-bit integers as one value, for exact arithmetic on bytes.

A value is one register of AVX2, or two of NEON. All of this works inside kernels only. As for
`lanes`, the functions are in `operations.py`, which is imported only to compile.
"""

from typing import TYPE_CHECKING, Any

from slidebox.kernels.jit import on_first_use

type Shorts = Any

COUNT = 16

if TYPE_CHECKING:
    from slidebox.kernels.shorts.operations import *  # noqa: F403
else:
    __getattr__ = on_first_use(f"{__name__}.operations")
