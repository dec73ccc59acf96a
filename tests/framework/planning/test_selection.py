import logging

from slidebox import Source
from slidebox.components import Recipe
from slidebox.planning.plan import subsets
from slidebox.planning.selection import Candidate, train_best, validation_folds
from toys import scene, toy_spec


class Plain(Recipe):
    name = "plain"

    def spec(self, samples):
        raise NotImplementedError


def best_of(*specs, images=36):
    plan = subsets([scene(seed) for seed in range(images)], ["target"], Source())
    options = [Candidate(Plain(), spec) for spec in specs]
    return train_best(plan[0], options, validation_folds(plan, 1), 1)


def test_the_folds_tell_nothing_of_their_rounds(caplog):
    caplog.set_level(logging.INFO, "slidebox")
    assert best_of(toy_spec(training__rounds=0), images=4).validation.metrics["images"] == 4
    assert "Round" not in caplog.text and "held back" not in caplog.text


def test_the_candidate_with_the_lowest_miss_rate_wins():
    common = {"training__rounds": 0, "evaluation__protocols": ["miss-rate"]}
    blind, good = toy_spec(scanner__max_size=12, scanner__min_size=10, **common), toy_spec(**common)
    assert best_of(blind, good).spec == best_of(good, blind).spec == good


def test_the_cheaper_wins_a_tie_unless_objects_are_too_few_to_tell():
    cheap = toy_spec(training__rounds=0)
    costly = toy_spec(training__rounds=0, training__max_positives=999)
    assert best_of(cheap, costly).spec == cheap
    assert best_of(cheap, costly, images=6).spec == costly
