"""What kernels are compiled for, found as Numba finds it but without importing Numba."""

import os

from llvmlite import binding as llvm

SETTINGS = {
    name: value
    for name, value in sorted(os.environ.items())
    if name.startswith("NUMBA_") and name not in ("NUMBA_CACHE_DIR", "NUMBA_NUM_THREADS")
}
"""Any of Numba's settings may change the machine code, except for those two."""

NAME = SETTINGS.get("NUMBA_CPU_NAME", llvm.get_host_cpu_name())


def _features() -> str:
    if "NUMBA_CPU_FEATURES" in SETTINGS or NAME == SETTINGS.get("NUMBA_CPU_NAME") == "generic":
        return SETTINGS.get("NUMBA_CPU_FEATURES", "")
    try:
        features = llvm.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot tell on some systems
        return ""
    if SETTINGS.get("NUMBA_ENABLE_AVX") == "0":
        features.update({name: False for name in features if name.startswith("avx")})
    return str(features.flatten())


FEATURES = _features()
TARGET = llvm.get_process_triple(), NAME, FEATURES, SETTINGS
