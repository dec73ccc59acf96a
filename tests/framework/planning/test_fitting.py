import logging

from slidebox.planning import fitting
from slidebox.planning.plan import Task
from toys import scene, toy_spec


def task_of(*specs):
    return Task("target", 0, [scene(seed) for seed in range(4)], list(specs))


def test_only_a_single_fit_tells_of_its_rounds(caplog):
    caplog.set_level(logging.INFO, "slidebox")
    task = task_of(toy_spec(training__rounds=0))
    assert fitting.fit_on_all(task, 1).folds == 2
    assert "Round" not in caplog.text and "held back" not in caplog.text
    fitting.fit_once(task, 1)
    assert "Round 0" in caplog.text


def test_the_candidate_with_the_lowest_miss_rate_wins():
    common = {"training__rounds": 0, "evaluation__protocols": ["miss-rate"]}
    blind, good = toy_spec(scanner__max_size=12, scanner__min_size=10, **common), toy_spec(**common)
    assert fitting.fit_on_all(task_of(blind, good), 1).spec == good
