import numpy as np
from attrs import evolve

from slidebox import Detections, Sample
from slidebox.evaluation import Predictions, assess, predict
from slidebox.evaluation.errors import Outcome, findings
from slidebox.reports.classes import confusions
from slidebox.reports.review import Review, train_report
from slidebox_plugins.protocols.voc import Voc
from toys import scene


def box(left, width=20):
    return left, 0, left + width, 20


def test_each_error_gets_its_kind_and_its_cell():
    sample = Sample("a", None, [box(0), box(100), box(200), box(300)], ["cat", "dog", "cat", "dog"])
    boxes = [box(0), box(1), box(100), box(212), box(500), box(300)]
    found = Detections(boxes, [9, 8, 7, 6, 5, 1], ["cat"] * 5 + ["dog"])
    predictions = Predictions([sample], [found], classes=("cat", "dog"), recorded_threshold=2)
    each = list(findings(predictions, Voc()))
    assert [(one.outcome, one.object, one.score) for one in each] == [
        (Outcome.HIT, 0, 9),
        (Outcome.SURPLUS, 0, 8),
        (Outcome.WRONG_CLASS, 1, 7),
        (Outcome.MISPLACED, 2, 6),
        (Outcome.BACKGROUND, None, 5),
        (Outcome.MISS, 2, -np.inf),
        (Outcome.MISS, 3, 1),
    ]
    assert confusions(each, "") == {
        ("cat", "cat"): 1,
        ("dog", "cat"): 1,
        (None, "cat"): 3,
        ("cat", None): 1,
        ("dog", None): 1,
    }


def test_an_object_without_a_box_is_pointed_out_and_names_stay_text(detector):
    samples = [scene(seed) for seed in range(100, 112)]
    surest = max(samples[4:], key=lambda sample: detector.detect(sample.image).scores[0])
    samples[samples.index(surest)] = evolve(surest.select([False]), name="<b>unboxed")
    validation = assess(predict(detector, samples[:4], 1, ""), [Voc()])
    page = train_report("model", Review(detector, samples, validation, Voc())).decode()
    listed = page[page.index("<th>Doubt</th>") :]
    assert "&lt;b&gt;unboxed" in listed and "<b>unboxed" not in page and "scene-" not in listed
    assert "Perhaps an object without a box" in listed and "could not be made" not in page


def test_a_model_that_was_not_measured(detector):
    page = train_report("model", Review(detector, [scene(1)], None, Voc())).decode()
    assert "not measured" in page and "Confusion" not in page and "could not be made" not in page
