import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from slidebox import kernel, lanes
from slidebox.kernels.gather import pick, plan_picks


@kernel
def picked(values, places, shift):
    starts, near = plan_picks(places)
    out = np.empty(len(places), np.float32)
    for at in range(0, len(places), lanes.COUNT):
        lanes.store(out, at, pick(values, shift, places, starts, near, at))
    return out


@pytest.mark.parametrize("step", [0, 0.3, 1, 1.99, -1.5, 2.2, 7, -9])
def test_picking_equals_indexing(step):
    values = np.random.default_rng(0).random(1200, np.float32)
    places = (500 + step * np.arange(48)).astype(np.int32)
    np.testing.assert_array_equal(picked(values, places, 3), values[places + 3])


@pytest.mark.skipif(platform.machine() != "x86_64", reason="these are x86 features")
@pytest.mark.parametrize("features", ["+avx2", "+sse2"])
def test_so_it_does_with_narrower_vectors(features, tmp_path):
    settings = {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": features}
    command = [sys.executable, "-m", "pytest", "-q", __file__, "-k", "equals_indexing"]
    subprocess.run(command, env=os.environ | settings | {"NUMBA_CACHE_DIR": tmp_path}, check=True)
