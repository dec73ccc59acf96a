import numpy as np
import pytest
from attrs import evolve
from hypothesis import given
from hypothesis import strategies as st

import slidebox
from slidebox.components import folds
from slidebox.core.splits import hold_out
from slidebox.training.groups import grouped
from toys import scene, toy_spec


def clips(count, length):
    """Frames that differ by noise within a clip, and are named by clip."""
    rng = np.random.default_rng(0)
    return [
        evolve(first, image=(first.image // 2 + rng.integers(9, size=(96, 112))).astype(np.uint8))
        for first in map(scene, range(count))
        for _ in range(length)
    ]


@given(st.lists(st.tuples(st.integers(0, 9), st.booleans()), min_size=1), st.floats(0, 0.9))
def test_no_group_is_on_both_sides_and_each_side_has_objects(items, share):
    groups, positive = map(np.array, zip(*items, strict=True))
    parts = folds(groups, positive, 3)
    assert not parts or (np.sum(parts, axis=0) == 1).all()
    for held in [*parts, hold_out(groups, positive, share, [0])]:
        assert not set(groups[held]) & set(groups[~held])
        assert not held.any() or (positive[held].any() and positive[~held].any())


def test_the_share_is_held_back_with_objects_and_without():
    positive = np.arange(40) < 20
    assert positive[hold_out(np.arange(40), positive, 0.15, [0])].tolist() == [1, 1, 1, 0, 0, 0]


def test_frames_that_look_alike_stay_together_in_every_split():
    samples = clips(5, 4)
    result = slidebox.fit(toy_spec(training__rounds=0), samples)
    assert len({sample.name for sample in result.validation.predictions.samples}) == 1
    assert len(result.validation.predictions.samples) == 4
    assert len(np.unique(result.examples.groups)) == 4


@pytest.mark.parametrize("stated", [None, "video"])
def test_the_only_video_is_cut_into_stretches(stated):
    samples = (
        clips(1, 18) if stated is None else [evolve(scene(i), group=stated) for i in range(18)]
    )
    assert [s.group for s in grouped(samples, 1, 2, 1)] == np.arange(6).repeat(3).tolist()


def test_unlike_images_are_groups_of_their_own_unless_runs_are_asked_for():
    samples = [scene(seed) for seed in range(6)]
    assert [s.group for s in grouped(samples, 1, 2, 1)] == [0, 1, 2, 3, 4, 5]
    assert [s.group for s in grouped(samples, 4, 2, 1)] == [0, 0, 0, 0, 1, 1]
