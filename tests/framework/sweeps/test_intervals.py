import numpy as np
import pytest
from attrs import evolve

from slidebox import Detections, Sample
from slidebox.evaluation import Predictions, assess
from slidebox.evaluation.resampling import resampled_headlines
from slidebox.sweeps.results import Interval
from slidebox_plugins.protocols.coco import Coco
from slidebox_plugins.protocols.per_window import PerWindow
from slidebox_plugins.protocols.voc import Voc
from slidebox_plugins.protocols.windows import SingleWindows
from toys import scene

BOX = np.array([[0, 0, 40, 40.0]])


def found_in(count, images, labels=("a",)):
    """One object in each image, and no false alarm: AP is the share that is found."""
    names = [labels[index % len(labels)] for index in range(images)]
    samples = [Sample(str(index), None, BOX, [name]) for index, name in enumerate(names)]
    found = [Detections(BOX, [1.0], [name])[: int(i < count)] for i, name in enumerate(names)]
    return Predictions(samples, found, classes=labels if len(labels) > 1 else ())


@pytest.mark.parametrize("labels", [("a",), ("a", "b")])
@pytest.mark.parametrize("run", [1, 4])
def test_the_interval_of_a_share_is_the_binomial_one(labels, run):
    draws = resampled_headlines(found_in(120, 200, labels), Voc(), np.arange(200) // run)
    reach = 1.96 * np.sqrt(0.6 * 0.4 / (200 / run))
    assert Interval.of(np.array(draws)) == pytest.approx((0.6 - reach, 0.6 + reach), abs=reach / 4)


@pytest.mark.parametrize("protocol", [Voc(), Coco(), PerWindow(fppw=0.01), SingleWindows()])
def test_kept_work_gives_what_measuring_afresh_does(protocol, detector):
    objects = [evolve(s := scene(index), boxes=s.boxes + index % 8) for index in range(60, 76)]
    samples = objects + [scene(index, []) for index in range(80, 84)]
    found = [detector.detect(sample.image, -1) for sample in samples]
    whole = Predictions(samples, found, detector)
    first = assess(whole, [protocol]).headline
    drawn = whole.resampled(np.array([7, 7, 7, 0, 5, 6, 14, 9, 17, 17, 19]))
    afresh = Predictions(drawn.samples, drawn.found, detector)
    assert protocol.measure(drawn).metrics == protocol.measure(afresh).metrics
    assert protocol.measure(drawn).metrics[protocol.headline] != first
