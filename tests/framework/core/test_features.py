import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from slidebox import Grid, Lattice, Rows, SideBySide, Window

pairs = st.tuples(st.integers(1, 6), st.integers(1, 6))


@settings(max_examples=150)
@given(
    span=pairs, gap=pairs, hop=st.integers(1, 4), columns=st.integers(1, 40), rows=st.integers(1, 5)
)
def test_a_grid_is_its_slices(span, gap, hop, columns, rows):
    rng = np.random.default_rng(0)
    height = (rows - 1) * hop + (span[1] - 1) * gap[1] + 1
    width = (columns - 1) * hop + (span[0] - 1) * gap[0] + 1
    cells = rng.random((3, height, width), np.float32)
    grid = Grid(cells, 2, span, Lattice(Window((8, 8)), 2 * hop, columns, rows), gap)
    expected = np.array(
        [
            cells[:, y * hop :: gap[1], x * hop :: gap[0]][:, : span[1], : span[0]]
            .transpose(1, 2, 0)
            .ravel()
            for y in range(rows)
            for x in range(columns)
        ]
    )
    weights = rng.normal(size=grid.width).astype(np.float32)
    np.testing.assert_array_equal(grid.matrix(), expected)
    np.testing.assert_allclose(grid.dot(weights), expected @ weights, atol=1e-4)
    for features, wanted in (
        (grid, expected),
        (SideBySide([grid, grid]), np.hstack([expected] * 2)),
    ):
        table = features.addressed()
        row, column = np.divmod(np.arange(len(grid))[:, None], table.columns)
        np.testing.assert_array_equal(
            table.values[table.offsets + row * table.pitches + column], wanted
        )


@pytest.mark.parametrize("channels", [3, 4, 9])
@pytest.mark.parametrize("span", [3, 4, 7])
@pytest.mark.parametrize("order", ["C", "F"])
def test_parts_are_copied_into_their_own_columns(channels, span, order):
    cells = np.random.default_rng(0).random((channels, 2, span + 2), np.float32)
    grid = Grid(cells, 2, (span, 2), Lattice(Window((8, 8)), 2, 3, 1))
    rows = np.array([cells[..., x : x + span].transpose(1, 2, 0).ravel() for x in range(3)])
    out = np.zeros((3, 2 * grid.width + 3), np.float32, order)
    SideBySide([Rows(-rows), grid]).copy_to(out, 1)
    np.testing.assert_array_equal(out, np.pad(np.hstack([-rows, rows]), [(0, 0), (1, 2)]))
    with pytest.raises(ValueError, match="broadcast"):
        grid.copy_to(out, grid.width + 4)


def test_a_grid_too_small_for_its_windows_is_refused():
    with pytest.raises(ValueError, match="need at least"):
        Grid(np.zeros((1, 4, 4), np.float32), 2, (4, 4), Lattice(Window((8, 8)), 2, 2, 1))


def test_parts_side_by_side_and_a_choice_of_their_windows():
    values = np.random.default_rng(0).random((9, 7), np.float32)
    features = SideBySide([Rows(values[:, :3]), Rows(values[:, 3:])])
    np.testing.assert_allclose(features.dot(values[0]), values @ values[0], rtol=1e-5)
    np.testing.assert_array_equal(features.take(np.array([8, 2])).matrix(), values[[8, 2]])
