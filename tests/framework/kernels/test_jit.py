import os
import subprocess
import sys

CALLEE = "from slidebox import kernel\n\n@kernel\ndef value():\n    return {}\n"
CALLER = """
import logging
from callee import value
from slidebox import kernel

@kernel
def twice():
    return 2 * value()

logging.basicConfig(level="INFO")
print(twice())
"""


def run(folder, callee, **environment):
    if not (folder / "caller.py").exists():
        (folder / "caller.py").write_text(CALLER)
    if callee is not None:
        (folder / "callee.py").write_text(CALLEE.format(callee))
    command = [sys.executable, "-B", "caller.py"]
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        check=True,
    )
    return int(done.stdout), done.stderr


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    results = [run(tmp_path, callee) for callee in (1, None, 50)]
    assert [value for value, _ in results] == [2, 2, 100]
    assert ["Compiling" in said for _, said in results] == [True, False, True]


def test_kernels_run_where_no_folder_can_hold_the_cache(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file, since root may write to any folder
    homes = {name: str(blocked) for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    value, said = run(tmp_path, 4, **homes)
    assert value == 8 and "set NUMBA_CACHE_DIR" in said
