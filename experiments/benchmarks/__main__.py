"""Print the timings of docs/performance.md: `python experiments/benchmarks [GROUP]...`

It needs the extra `benchmarks`, SLIDEBOX_DATA and two idle cores. Each group is a script beside
this one, and runs in a process of its own. On a wider processor, GROUP-avx2 holds both sides to
AVX2.
"""

import os
import subprocess
import sys
from pathlib import Path

GROUPS = {
    "detection": ["detection.py"],
    "features": ["features.py"],
    "imported": ["imported.py"],
    "export": ["export.py"],
    "networks": ["networks.py"],
    "sliding-box": ["sliding_box.py"],
    "descriptors": ["descriptors.py"],
    "learners": ["learners.py"],
    "suppressors": ["suppressors.py"],
    "evaluation": ["evaluation.py"],
    "train": ["train.py"],
    "suite": ["suite.py"],
    "turning": ["turning.py"],
    "command-line": ["command_line.py"],
    "scale": ["scale.py"],
    "sweeps": ["sweep_workers.py"],
}
AVX2_ONLY = {
    "NUMBA_CPU_NAME": "x86-64-v3",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
    "OPENCV_CPU_DISABLE": "AVX512-SKX",
    "OPENCV_IPP": "avx2",
    "OPENBLAS_CORETYPE": "Haswell",
}

if unknown := {group.removesuffix("-avx2") for group in sys.argv[1:]} - set(GROUPS):
    sys.exit(f"There is no group {', '.join(unknown)}. Choose from: {', '.join(GROUPS)}.")
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
failed = False
for group in sys.argv[1:] or GROUPS:
    print(f"\n## {group}\n", flush=True)
    script, *arguments = GROUPS[group.removesuffix("-avx2")]
    command = [sys.executable, Path(__file__).with_name(script), *arguments]
    failed |= subprocess.call(command, env=os.environ | (AVX2_ONLY if "avx2" in group else {})) != 0
sys.exit(failed)
