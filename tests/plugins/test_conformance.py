from slidebox.registry import installed
from slidebox.testing import conformance

BUILT_INS = [entry.component for entry in installed().entries() if entry.package == "slidebox"]

test_laws = conformance(*BUILT_INS, examples=6)


def test_every_built_in_plugin_loads():
    assert installed().failures == []
