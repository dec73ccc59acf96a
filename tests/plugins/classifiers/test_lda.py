import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from slidebox_plugins.classifiers.lda import Lda
from toys import blobs


@pytest.mark.parametrize(("count", "width"), [(300, 20), (60, 200)])
def test_the_direction_equals_scikit_learns(count, width):
    examples = blobs(count, width)
    examples.rows[examples.positive] *= 1.5  # so that the objects' own covariance would show
    # It weighs the classes' covariances by their priors.
    theirs = LinearDiscriminantAnalysis("lsqr", shrinkage=0.2, priors=[1 - 1e-9, 1e-9])
    theirs.fit(examples.rows.astype(float), examples.positive)
    ours = Lda(shrinkage=0.2 / 0.8).fit(examples)
    directions = (each / np.linalg.norm(each) for each in (ours.weights, theirs.coef_[0]))
    np.testing.assert_allclose(*directions, atol=2e-3)
