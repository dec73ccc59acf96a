import numpy as np
import pytest
from attrs import evolve
from sklearn.svm import SVC

from slidebox import Grid, Lattice, Rows, Window
from slidebox.testing.onnx_runner import run_traced
from slidebox_plugins.classifiers.additive import Additive
from slidebox_plugins.classifiers.intersection_svm import IntersectionSvm
from toys import blobs


def intersections(rows, vectors):
    return np.array([np.minimum(row, vectors).sum(axis=1) for row in rows.astype(float)])


@pytest.mark.parametrize(
    ("count", "knots", "tolerance"), [(300, 256, 0.01), (3300, 256, 0.02), (300, 8, 0.3)]
)
def test_scores_approach_the_exact_kernel_machine(count, knots, tolerance):
    examples, unseen = blobs(count), 1.5 * blobs(count).rows[:200] - 1  # also out of range
    svc = SVC(C=0.1, kernel=intersections).fit(examples.rows, examples.positive)
    ours = IntersectionSvm(C=0.1, knots=knots).fit(examples).score(Rows(unseen))
    np.testing.assert_allclose(ours, svc.decision_function(unseen), atol=tolerance)


def test_units_and_origin_do_not_matter():
    examples = blobs()
    moved = evolve(examples, rows=100 * examples.rows - 500)
    first, second = (IntersectionSvm().fit(e).score(Rows(e.rows)) for e in (examples, moved))
    np.testing.assert_allclose(first, second, atol=0.01)


def test_it_learns_a_band_of_values_which_no_line_can():
    examples = blobs()
    examples = evolve(examples, positive=np.abs(examples.rows[:, 0] - 2) < 0.6)
    scores = IntersectionSvm().fit(examples).score(Rows(examples.rows))
    assert ((scores > 0) == examples.positive).mean() > 0.9


@pytest.mark.parametrize(("columns", "rows"), [(1, 1), (3, 5), (8, 2), (37, 3)])
def test_a_scan_interpolates_each_feature(columns, rows):
    rng, lattice = np.random.default_rng(0), Lattice(Window((4, 4)), 1, columns, rows)
    grid = Grid(rng.normal(size=(3, rows + 3, columns + 3)), 1, (4, 4), lattice)
    knots = np.sort(rng.normal(size=(48, 6))).astype(np.float32)
    values = rng.normal(size=knots.shape)
    scorer = Additive.through(knots, values, 0.5)
    wanted = 0.5 + sum(map(np.interp, grid.matrix().T, knots, values, strict=True))
    np.testing.assert_allclose(scorer.score(grid), wanted, atol=0.01)
    (traced,) = run_traced(lambda each: [scorer.to_onnx(Rows(each))], grid.matrix())
    np.testing.assert_allclose(traced, wanted, atol=0.01)
