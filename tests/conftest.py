import logging
import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import slidebox
from networks import generated_backbone
from slidebox.cli.app import main
from slidebox_plugins.networks import pretrained
from toys import toy_training

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # some tests start ONNX Runtime themselves

# Kernels compile inside the first example, so no deadline.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

QUICKSTART = Path(__file__).parents[1] / "experiments" / "quickstart.toml"


REAL = {"weights_file": pretrained.weights_file, "_built": pretrained._built}


@pytest.fixture(scope="session", autouse=True)
def generated_backbones():
    """Tests download nothing: each named backbone is a thin one with random weights."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pretrained, "weights_file", lambda name, folder: None)
        patch.setattr(pretrained, "_built", lambda name, path: generated_backbone(name))
        yield


@pytest.fixture
def real_backbones(monkeypatch):
    for name, function in REAL.items():
        monkeypatch.setattr(pretrained, name, function)


@pytest.fixture(scope="session")
def data():
    """The folder of real data sets; a test that asks for it is skipped without one."""
    if not os.environ.get("SLIDEBOX_DATA"):
        pytest.skip("SLIDEBOX_DATA is not set")
    return Path(os.environ["SLIDEBOX_DATA"])


@pytest.fixture(scope="session")
def quickstart(tmp_path_factory):
    """The finished quickstart run."""
    return slidebox.run(QUICKSTART, out=tmp_path_factory.mktemp("quickstart"))


@pytest.fixture(scope="session")
def detector():
    """Finds the targets of `toys.scene`."""
    return toy_training(30, training__rounds=2).detector


@pytest.fixture(scope="session")
def model(detector, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.slidebox"
    detector.save(path)
    return path


@pytest.fixture
def cli(monkeypatch, capsys):
    """Runs the command line in this process, and gives its status, output and errors."""

    def run(*arguments):
        log = logging.getLogger("slidebox")
        monkeypatch.setattr(log, "handlers", [])
        monkeypatch.setattr(sys, "argv", ["slidebox", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, *capsys.readouterr()

    return run


@pytest.fixture(autouse=True)
def interruptible_children():
    """A suite started in the background ignores Ctrl-C, and its children would inherit that."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
