import pytest

from slidebox.support import progress


def test_steps_and_loops_fill_one_bar_from_start_to_end():
    seen = []

    def show(completed=None, description=None):
        seen.append(completed)

    with progress._within(progress._Span(show, 0, 1)):
        with progress.step(0.4):
            assert list(progress.track("ab", "Letters", 2)) == ["a", "b"]
        with progress.step(0.6), progress.step(0.5):
            pass
    assert [value for value in seen if value is not None] == pytest.approx([0.1, 0.2, 0.4, 0.7, 1])
