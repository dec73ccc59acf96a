import pytest

from slidebox.support import progress


def test_steps_and_loops_fill_one_bar_from_start_to_end():
    seen = []

    def show(completed=None, description=None):
        seen.append(completed)

    with progress._within(progress._Span(show, 0, 1)):
        with progress.step(0.4, loops=2):
            assert list(progress.track("ab", "Letters", 2)) == ["a", "b"]
        list(progress.track("c", "Between the steps", 1))
        with progress.step(0.9), progress.step(0.5):  # more than is left
            pass
    filled = [value for value in seen if value is not None]
    assert filled == pytest.approx([0.1, 0.2, 0.4, 0.4, 0.7, 1])
