import numpy as np
import pytest
from sklearn.svm import SVC, LinearSVC

from slidebox import Rows
from slidebox_plugins.classifiers.linear_svm import LinearSvm
from slidebox_plugins.classifiers.rbf_svm import Gaussians, KernelExpansion, RbfSvm
from toys import blobs


@pytest.mark.parametrize(
    ("count", "cost", "weight"), [(300, 0.01, 1), (300, 10, 3), (9000, 0.1, 1)]
)
def test_linear_equals_liblinear(count, cost, weight):
    examples = blobs(count)
    ours = LinearSvm(C=cost, positive_weight=weight).fit(examples).score(Rows(examples.rows))
    # A large intercept_scaling all but frees its bias, as ours is.
    theirs = LinearSVC(
        C=cost,
        class_weight={True: weight, False: 1},
        intercept_scaling=300,
        tol=1e-10,
        max_iter=10**5,
    )
    theirs.fit(examples.rows, examples.positive)
    np.testing.assert_allclose(ours, theirs.decision_function(examples.rows), atol=0.03)


def test_the_automatic_cost_does_not_care_about_units():
    examples = blobs()
    scaled = blobs()
    scaled.rows[:] *= 1000
    first, second = (LinearSvm().fit(e).score(Rows(e.rows)) for e in (examples, scaled))
    np.testing.assert_allclose(first, second, atol=0.01)


def test_kernel_scores_equal_svc():
    examples, rows = blobs(600, 200), blobs(1500, 200, seed=1).rows
    svc = SVC(C=4, gamma=0.005).fit(examples.rows, examples.positive)
    gaussians = Gaussians(svc.support_vectors_.astype(np.float32), 0.005)
    ours = KernelExpansion(gaussians, svc.dual_coef_[0], svc.intercept_[0])
    np.testing.assert_allclose(ours.score(Rows(rows)), svc.decision_function(rows), atol=1e-4)


@pytest.mark.parametrize("count", [300, 6000])
def test_the_kernel_fit_equals_svc(count):
    examples = blobs(count)
    ours = RbfSvm(C=2, gamma=0.05, first_stage=False).fit(examples).score(Rows(examples.rows))
    theirs = SVC(C=2, gamma=0.05).fit(examples.rows, examples.positive)
    np.testing.assert_allclose(ours, theirs.decision_function(examples.rows), atol=0.01)


def test_the_first_stage_changes_only_the_windows_that_it_prunes():
    examples = blobs()
    rows = Rows(examples.rows)
    plain, pruned = (
        RbfSvm(first_stage=on, first_stage_cut=-0.5).fit(examples) for on in (False, True)
    )
    passed = LinearSvm().fit(examples).score(rows) >= -0.5
    assert 0 < passed.sum() < len(passed)
    np.testing.assert_allclose(pruned.score(rows)[passed], plain.score(rows)[passed], atol=1e-5)
    assert (pruned.score(rows)[~passed] < pruned.floor).all()
