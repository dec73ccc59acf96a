"""A stage that takes only the best boxes gets the same ones, with less to suppress."""

import numpy as np
import pytest
from attrs import evolve, frozen

import slidebox
from slidebox import Stage, Suppressor
from slidebox.detectors import staged
from toys import scene


@frozen(kw_only=True)
class TakesBest(Stage):
    name = "takes-best"

    count: int
    given: list

    def taken(self, scores, scanned):
        return self.count

    def apply(self, found, scanned):
        self.given.append(len(found))
        return found.ranked()[: self.count]


@pytest.mark.parametrize("count", [1, 7, 30])
@pytest.mark.parametrize("name", ["greedy", "soft", "mean-shift"])
def test_it_gets_what_suppressing_every_hit_gives(detector, name, count, monkeypatch):
    suppressor, stage = slidebox.structure(name, Suppressor), TakesBest(count=count, given=[])
    pipeline = evolve(detector.pipeline, suppressor=suppressor)
    detector = evolve(detector, pipeline=pipeline, stages=(stage,), cut=-np.inf)
    image, lines = scene(7, [(40, 28, 70, 58)], (400, 300)).image, []
    for first_hits in (2, 10**9):
        monkeypatch.setattr(staged, "FIRST_HITS", first_hits)
        lines.append(detector.detect(image, -np.inf).json_line(""))
    some, every = stage.given
    assert lines[0] == lines[1]
    assert (some < every) == suppressor.ignores_weaker
