import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import slidebox

HEADER = """
import enum, logging, numba, numba.extending, numpy as np, slidebox
from slidebox import inner_kernel, kernel, lanes
logging.basicConfig(level="INFO")
"""
CALLER = "{}\n@kernel\ndef twice():\n    return 2 * {}\nprint(int(twice()))"

# For each way to depend on another file: the import, the expression, and that file.
DEPENDENCIES = {
    "kernel": ("from other import f", "f()", "@kernel\ndef f(): return {}"),
    "inner kernel": ("import other", "other.f()", "@inner_kernel\ndef f(): return {}"),
    "njit": ("from other import f", "f()", "@numba.njit\ndef f(x={}): return x"),
    "constant": ("from other import X", "X", "X = {}"),
    "array": ("import other", "other.X[0][1]", "X = (np.array([0, {}]),)"),
    "enum": ("from other import E", "E.A.value", "class E(enum.Enum): A = {}"),
    "callee's constant": ("import other\nX = other.X\n@kernel\ndef f(): return X", "f()", "X = {}"),
    "intrinsic": (
        "from other import f",
        "f()",
        "@lanes.operation\ndef f(_):\n"
        "    return numba.int64(), lambda context, *_: context.get_constant(numba.int64, {})",
    ),
    "overload": (
        "import other\ndef f(): pass\nnumba.extending.overload(f)(other.typed)",
        "f()",
        "def typed(): return lambda: {}",
    ),
}


def write(folder, kind, value):
    imports, expression, other = DEPENDENCIES[kind]
    (folder / "caller.py").write_text(HEADER + CALLER.format(imports, expression))
    (folder / "other.py").write_text(HEADER + other.format(value))


def run(folder, preexec_fn=None, **environment):
    """What the caller prints, and its messages."""
    done = subprocess.run(
        [sys.executable, "-B", "caller.py"],
        cwd=folder,
        env=os.environ | {"NUMBA_CACHE_DIR": ""} | environment,
        preexec_fn=preexec_fn,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), done.stderr


def compiled(folder, **options):
    value, said = run(folder, **options)
    return value, "Compiling" in said


@pytest.mark.parametrize("kind", DEPENDENCIES)
def test_the_cache_is_used_until_something_in_another_file_changes(kind, tmp_path):
    write(tmp_path, kind, 1)
    assert [compiled(tmp_path), compiled(tmp_path)] == [(2, True), (2, False)]
    write(tmp_path, kind, 50)
    assert compiled(tmp_path) == (100, True)


def test_a_plugin_is_compiled_anew_when_an_operator_of_lanes_changes(tmp_path):
    source, caches = Path(slidebox.__file__).parent, shutil.ignore_patterns("__pycache__")
    lanes = shutil.copytree(source, tmp_path / "slidebox", ignore=caches) / "kernels" / "lanes.py"
    body = "lanes.any_of(lanes.full(3) + lanes.full(2) > 4)"
    (tmp_path / "caller.py").write_text(HEADER + CALLER.format("", body))
    assert compiled(tmp_path) == (2, True)
    lanes.write_text(lanes.read_text().replace("fadd", "fsub"))
    assert compiled(tmp_path) == (0, True)


@pytest.mark.parametrize(
    "damage",
    [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b[:900] + bytes(200) + b[1100:]],
    ids=["empty", "cut short", "zeroed"],
)
def test_a_damaged_cache_is_rebuilt(damage, tmp_path):
    write(tmp_path, "constant", 1)
    run(tmp_path)
    for file in (tmp_path / "__pycache__").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    assert [compiled(tmp_path), compiled(tmp_path)] == [(2, True), (2, False)]


def test_a_full_disk_stops_nothing_and_revives_no_old_code(tmp_path):
    resource = pytest.importorskip("resource")

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    write(tmp_path, "constant", 1)
    run(tmp_path)
    write(tmp_path, "constant", 50)
    assert compiled(tmp_path, preexec_fn=fill_disk) == (100, True)
    assert compiled(tmp_path) == (100, True)
    assert len(list((tmp_path / "__pycache__").iterdir())) == 1


def test_kernels_run_where_no_folder_can_hold_the_cache(tmp_path):
    (blocked := tmp_path / "__pycache__").touch()  # a file, since root may write to any folder
    homes = {name: str(blocked) for name in ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")}
    write(tmp_path, "kernel", 4)
    value, said = run(tmp_path, **homes)
    assert value == 8 and "set NUMBA_CACHE_DIR" in said
