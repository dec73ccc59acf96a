from slidebox_ridges.component import ridges

from slidebox.testing import conformance

test_laws = conformance(ridges)
