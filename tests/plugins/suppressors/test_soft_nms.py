import cv2
import numpy as np
import pytest
from scipy.special import expit, logit

from slidebox_plugins.suppressors.soft_nms import SoftNms

METHODS = {
    "gaussian": cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_GAUSSIAN,
    "linear": cv2.dnn.SOFT_NMSMETHOD_SOFTNMS_LINEAR,
}


@pytest.mark.parametrize("decay", METHODS)
@pytest.mark.parametrize("count", [1, 30, 600])
def test_it_equals_opencv_on_probabilities(decay, count):
    rng = np.random.default_rng(count)
    corners, sides = rng.integers(0, 120, (count, 2)), rng.integers(20, 60, (count, 2))
    boxes, chances = np.hstack([corners, corners + sides]), rng.uniform(0.05, 0.99, count)
    rectangles = np.hstack([corners, sides]).tolist()
    theirs, kept = cv2.dnn.softNMSBoxes(
        rectangles, chances.tolist(), 0.01, 0.301, 0, 0.5, METHODS[decay]
    )
    ours, scores = SoftNms(decay=decay, overlap=0.301).suppress(boxes.astype(float), logit(chances))
    np.testing.assert_array_equal(ours, boxes[kept])
    np.testing.assert_allclose(expit(scores), theirs, rtol=1e-4)


def test_lone_boxes_keep_their_scores_however_extreme():
    boxes = np.array([0, 0, 10, 10.0]) + 100 * np.arange(4)[:, None]
    scores = np.array([2000, 90, 80, -2000.0])
    np.testing.assert_array_equal(SoftNms().suppress(boxes, scores)[1], scores)
