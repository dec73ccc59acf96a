import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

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
        timeout=600,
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
    lanes = (
        shutil.copytree(source, tmp_path / "slidebox", ignore=caches)
        / "kernels/lanes/operations.py"
    )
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


def test_a_cache_that_cannot_be_written_is_still_read_and_the_users_own_takes_the_rest(tmp_path):
    read_only = """
import slidebox.kernels.cache as cache
def refuse(folder):
    if folder.name == "__pycache__":
        raise slidebox.SlideboxError
cache.require_writable = refuse  # root may write to any folder
"""
    write(tmp_path, "constant", 1)
    (caller := tmp_path / "caller.py").write_text(
        HEADER + "import os\nif os.getenv('LOCKED'): exec(os.getenv('LOCKED'))\n"
        f"{CALLER.format('from other import X', 'X')}"
    )
    home = {"XDG_CACHE_HOME": str(tmp_path / "home")}
    assert compiled(caller.parent, **home) == (2, True)
    assert compiled(tmp_path, LOCKED=read_only, **home) == (2, False)
    elsewhere = home | {"LOCKED": read_only, "NUMBA_CPU_NAME": "generic"}
    assert [compiled(tmp_path, **elsewhere) for _ in range(2)] == [(2, True), (2, False)]
    assert len(list(tmp_path.rglob("home/**/*.kernel"))) == 1
    assert compiled(tmp_path, **home) == (2, False)


KERNELS = """
import logging, pickle, sys, threading, typing, numpy as np
from slidebox import kernel, lanes
logging.basicConfig(level="INFO")

class Parts(typing.NamedTuple):
    doubled: np.ndarray
    total: float

@kernel
def parts(values, factor=2):
    if not len(values):
        raise ValueError("no values")
    doubled = np.empty(len(values), values.dtype)
    for i in range(len(values)):
        doubled[i] = factor * values[i]
    return Parts(doubled, np.exp(doubled[0]))

@kernel
def count(steps):
    total = 0.0
    for step in range(steps):
        total = np.sin(total + step)
    return total

@kernel
def first(pair):
    return pair[0]

def scaler(factor):
    return kernel(lambda value: factor * value)
"""
USES = """
from kernels import *
whole = np.arange(1, 7)
fixed = whole.astype(np.float32)
fixed.flags.writeable = False
for values in whole, whole[::2], fixed, whole.astype(np.uint8):
    result = parts(values)
    assert type(result) is Parts and result.doubled.dtype == values.dtype
    assert (result.doubled == 2 * values).all() and np.isclose(result.total, np.exp(2), 1e-3)
assert parts(factor=3, values=whole).doubled[1] == 6
assert [first((1, 2)), first((1.5, 2)), first((True, 2))] == [1, 1.5, True]
assert [scaler(2)(5), scaler(3)(5)] == [10, 15]
assert pickle.loads(pickle.dumps(parts)) is parts
try:
    parts(whole[:0])
    sys.exit("no error")
except ValueError as error:
    assert str(error) == "no values"

count(1)
worker = threading.Thread(target=count, args=(2**62,), daemon=True)
worker.start()
worker.join(0.05)  # never returns if the kernel holds the GIL
print(int("numba" in sys.modules), flush=True)

# Numba still works after its extension modules were used alone, and can call kernels.
import numba, os
assert numba.njit(lambda pair: first(pair))((4, 5)) == 4 and parts(whole).doubled[0] == 2
for wrong in whole.astype(">i8"), np.ma.array(whole), None:
    try:
        parts(wrong)
        os._exit(1)
    except numba.NumbaError:
        pass
os._exit(0)
"""


def test_cached_kernels_behave_as_fresh_ones_and_need_no_numba(tmp_path):
    (tmp_path / "kernels.py").write_text(KERNELS)
    (tmp_path / "caller.py").write_text(USES)
    assert [run(tmp_path)[0], run(tmp_path)[0]] == [1, 0]


class Gain(NamedTuple):
    factor: float


@slidebox.kernel
def doubled(gain):
    return 2 * gain.factor


def test_equal_settings_of_other_types_get_their_own_code():
    assert [type(doubled(Gain(factor))) for factor in (1, 1.0, 1)] == [int, float, int]


def test_a_kernel_that_needs_more_of_numba_works_in_a_second_process(tmp_path):
    body = "(len({'a': 1, 'b': 2}) + np.dot(np.ones(3), np.ones(3)))"
    (tmp_path / "caller.py").write_text(HEADER + CALLER.format("", body))
    assert [run(tmp_path)[0], run(tmp_path)[0]] == [10, 10]


@pytest.mark.parametrize(
    "settings",
    [{}, {"NUMBA_CPU_NAME": "generic"}, {"NUMBA_ENABLE_AVX": "0"}, {"NUMBA_CPU_FEATURES": "+fma"}],
    ids=str,
)
def test_the_processor_is_the_one_that_numba_compiles_for(settings, tmp_path):
    (tmp_path / "caller.py").write_text(
        "from numba.core.registry import cpu_target\n"
        "from slidebox.kernels.processor import TARGET\n"
        "print(int(cpu_target.target_context.codegen().magic_tuple() == TARGET[:3]))"
    )
    assert run(tmp_path, **settings)[0] == 1
