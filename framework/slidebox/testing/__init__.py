"""The conformance kit: the laws that components must obey, as pytest tests.

    test_laws = conformance(MyDescriptor)

docs/plugins.md states the laws. The kit needs the extra `testing`.
"""

from slidebox.testing.law import BrokenLaw, Law
from slidebox.testing.parameters import components
from slidebox.testing.strategies import boxes, images, scored_boxes
from slidebox.testing.suite import LAWS, check_law, conformance, laws_of

__all__ = [
    "LAWS",
    "BrokenLaw",
    "Law",
    "boxes",
    "check_law",
    "components",
    "conformance",
    "images",
    "laws_of",
    "scored_boxes",
]
