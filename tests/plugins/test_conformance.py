from slidebox.registry import installed
from slidebox.testing import conformance

BUILT_INS = [entry.component for entry in installed().entries() if entry.package == "slidebox"]

# Those that need PyTorch are in convnets/test_training.py.
test_laws = conformance(*(each for each in BUILT_INS if each.name != "convnet"), examples=6)


def test_every_built_in_plugin_loads():
    assert installed().failures == []
