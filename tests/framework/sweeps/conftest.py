import csv
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

QUICKSTART = Path(__file__).parents[3] / "experiments" / "quickstart.toml"

PLUGIN = """
import os, signal, time
from pathlib import Path

import numpy as np
from attrs import frozen

import slidebox


@frozen(kw_only=True)
class Moody(slidebox.Classifier):
    name = "moody"
    mood: str = slidebox.parameter("fine")
    trap: str = slidebox.parameter("")

    def fit(self, examples):
        print("chatter")
        if self.mood == "raises":
            raise RuntimeError("<b>no</b>")
        if self.mood == "dies":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.mood == "listens":  # as libraries do on Windows while they load
            assert os.path.samestat(os.fstat(0), os.stat(os.devnull))
        if self.mood == "greedy":
            np.ones(400_000_000, np.uint8)
        if self.mood == "hangs" and not Path(self.trap).exists():
            Path(self.trap + ".new").write_text(str(os.getpid()))
            Path(self.trap + ".new").rename(self.trap)
            time.sleep(600)
        rows, positive = examples.rows, examples.positive
        weights = rows[positive].mean(axis=0) - rows[~positive].mean(axis=0)
        return slidebox.LinearScorer(weights, -float((rows[positive] @ weights).mean()))

    def restore(self, arrays, width):
        return slidebox.LinearScorer.restore(arrays, width)


@slidebox.hookimpl
def slidebox_components():
    return [Moody]
"""

SPEC = """
extends = {base!r}
classifier = {{ name = "moody", trap = {trap!r} }}
scanner = {{ scales = [0.6] }}
training = {{ rounds = 0, random_negatives = 100, jitter = 0 }}
data = {{ validation = 0 }}
sweep.values."classifier.mood" = {moods!r}
"""


class Bench:
    """A folder with a plugin that can misbehave, and the programs that a test has started."""

    def __init__(self, folder):
        self.folder, self.out, self.trap = folder, folder / "out", folder / "trap"
        self.started = []
        (info := folder / "site" / "moody-1.0.dist-info").mkdir(parents=True)
        (info / "METADATA").write_text("Metadata-Version: 2.1\nName: moody\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text("[slidebox]\nmoody = moody\n")
        (folder / "site" / "moody.py").write_text(PLUGIN)

    def start(self, module, *arguments, plugin=True, **options):
        """`plugin` may name another folder to take the plugin from."""
        paths = [str(self.folder / ("site" if plugin is True else plugin))] if plugin else []
        paths += filter(None, [os.environ.get("PYTHONPATH")])
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        self.started.append(
            subprocess.Popen(command, env=environment, cwd=self.folder, text=True, **options)
        )
        return self.started[-1]

    def sweep(self, moods, *arguments):
        text = SPEC.format(base=QUICKSTART.as_posix(), trap=self.trap.as_posix(), moods=moods)
        (self.folder / "moods.toml").write_text(text)
        return self.start("slidebox", "sweep", "moods.toml", "--out", self.out, *arguments)

    def rows(self):
        return list(csv.DictReader((self.out / "results.csv").read_text().splitlines()))

    def hanging(self):
        """The process of the run that hangs, once it does."""
        self.wait_until(self.trap.exists)
        return psutil.Process(int(self.trap.read_text()))

    def wait_for_end(self, process):
        def ended():
            with suppress(psutil.NoSuchProcess):
                return process.status() == psutil.STATUS_ZOMBIE
            return True

        self.wait_until(ended)

    @staticmethod
    def wait_until(condition):
        deadline = time.monotonic() + 200
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.05)


@pytest.fixture
def bench(tmp_path):
    yield (bench := Bench(tmp_path))
    for process in bench.started:
        process.kill()
        process.communicate()
