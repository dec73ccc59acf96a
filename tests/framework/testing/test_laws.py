"""Each law fails on a component with the fault that it is there to catch."""

import itertools
import time
from typing import ClassVar

import numpy as np
import pytest
from attrs import evolve, field, frozen

import slidebox
from planted_bugs import BUGS, SOUND, variant
from slidebox import AffineMap, LinearScorer, Rows, Windows
from slidebox.testing import LAWS, BrokenLaw, check_law, conformance
from slidebox_plugins.descriptors.fhog import Fhog
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.suppressors.mean_shift import MeanShift

BROKEN = {}
counter = itertools.count()


def breaks(law, found):
    def note(component):
        BROKEN[component.kind, law] = component, found
        return component

    return note


def through_shared_buffer(values, buffer=[None]):  # noqa: B006  (the fault itself)
    buffer[0] = values
    time.sleep(0.002)
    return buffer[0]


@frozen
class Pixels(slidebox.Descriptor):
    name = "pixels"

    def length(self, window):
        return window.size[0] * window.size[1]

    def describe(self, image, lattice):
        return slidebox.Grid(self.cells(image[:1]), 1, lattice.window.size, lattice)

    def cells(self, image):
        return image / np.float32(255)


def invert_in_place(self, image):
    return np.invert(image, out=image)


class Backwards(Rows):
    def dot(self, weights):
        return super().dot(weights)[::-1]


for law, found, methods in [
    ("declared-length", "Windows by features is", {"length": lambda self, window: 7}),
    ("finite", "A black image", {"cells": lambda self, image: image / np.float32(image.std())}),
    ("input-untouched", "after and before", {"cells": invert_in_place}),
    ("shift", "Shifted by", {"cells": lambda self, image: image.cumsum(axis=2)}),
    ("training-row", "Cut out", {"cells": lambda self, image: np.roll(image, 1, axis=1)}),
    ("fast-path", "`dot`", {"describe": lambda *a: Backwards(Pixels.describe(*a).matrix())}),
    ("threads", "several threads", {"cells": lambda self, image: through_shared_buffer(image)}),
]:
    breaks(law, found)(variant(Pixels, **methods))


@breaks("spec-round-trip", "came back as")
@frozen
class Doubling(Pixels):
    gain: int = field(default=1, converter=lambda gain: 2 * gain)


@frozen
class Means(slidebox.Classifier):
    name = "means"
    fitted = LinearScorer

    def fit(self, examples):
        rows, positive = examples.rows, examples.positive
        weights = rows[positive].mean(axis=0) - rows[~positive].mean(axis=0)
        return self.fitted(weights, -float(rows.mean(axis=0) @ weights))

    def restore(self, arrays, width):
        return self.fitted.restore(arrays, width)


@frozen
class Centring(slidebox.Reducer):
    name = "centring"
    fitted = AffineMap

    def fit(self, examples):
        return self.fitted(np.eye(48, 5, dtype=np.float32), -examples.rows.mean(axis=0)[:5])

    def restore(self, arrays, width):
        return self.fitted.restore(arrays, width)


def break_learner(base, method):
    def after(change):
        def apply(self, rows):
            return change(getattr(base.fitted, method)(self, rows))

        return {"fitted": type("Fitted", (base.fitted,), {method: apply})}

    def noisy_fit(self, examples):
        return base.fit(self, evolve(examples, rows=examples.rows * np.float32(2 + next(counter))))

    def scaling_fit(self, examples):
        examples.rows[:] *= 2
        return base.fit(self, examples)

    def halving_restore(self, arrays, width):
        return base.restore(self, {name: array / 2 for name, array in arrays.items()}, width)

    for law, found, methods in [
        ("declared-shape", "float64", after(lambda values: values.astype(np.float64))),
        ("repeatable-fit", "Two fits", {"fit": noisy_fit}),
        ("input-untouched", "after and before", {"fit": scaling_fit}),
        ("independent-rows", "small batches", after(lambda values: values - values.mean())),
        ("fast-path", "Folded and not|and its rows", after(lambda values: 2 * values)),
        ("save-and-load", "Loaded and fitted", {"restore": halving_restore}),
        (
            "checked-restore",
            "accepts a fit on 48",
            {"restore": lambda s, a, _: base.restore(s, a, 48)},
        ),
        ("threads", "several threads", after(through_shared_buffer)),
    ]:
        breaks(law, found)(variant(base, **methods))


break_learner(Means, "score")
break_learner(Centring, "apply")
breaks("learns", "only")(
    variant(Means, fit=lambda self, e: Means.fit(self, evolve(e, positive=~e.positive)))
)


class Wrapped:
    """The pyramid's scene, for a fault to be put in."""

    def __init__(self, scene):
        self.scene = scene

    def __getattr__(self, name):
        return getattr(self.scene, name)


def scanner(**methods):
    def open_(self, *arguments):
        return type("Scene", (Wrapped,), methods)(Pyramid(scale_step=1.2).open(*arguments))

    return variant(slidebox.Scanner, name="faulty", open=open_)


def with_windows(change):
    def regions(self, *limits):
        return [lambda region=region: change(region()) for region in self.scene.regions(*limits)]

    return scanner(regions=regions)


for law, found, component in [
    (
        "planted-object",
        "but is found at",
        with_windows(lambda w: Windows(w.features, lambda i: w.boxes(i) + 8)),
    ),
    ("size-limits", "With limits", scanner(regions=lambda s, *_: s.scene.regions(None, None))),
    ("too-small", "1x1 px gives 1", scanner(random_boxes=lambda *_: np.array([[0.0, 0, 1, 1]]))),
    ("training-row", "Cut out", scanner(rows=lambda s, boxes: s.scene.rows(boxes + 1))),
    (
        "random-boxes",
        "Two draws",
        scanner(
            random_boxes=lambda s, n, _: s.scene.random_boxes(
                n, np.random.default_rng(next(counter))
            )
        ),
    ),
    ("threads", "several threads", with_windows(through_shared_buffer)),
]:
    breaks(law, found)(component)


def suppressor(suppress):
    return variant(slidebox.Suppressor, name="faulty", suppress=lambda _, *hits: suppress(*hits))


def keep(boxes, scores, chosen):
    return boxes[chosen], scores[chosen]


for law, found, suppress in [
    ("empty", "raised ValueError", lambda b, s: keep(b, s, [s.argmax()])),
    ("order", "Shuffled", lambda b, s: keep(b, s, np.argsort(-s, kind="stable")[:3])),
    ("ties-and-negatives", "every score 0.0", lambda b, s: keep(b, s, s > 0)),
    ("never-more", "got 1 boxes and returned 2", lambda b, s: (b.repeat(2, 0), s.repeat(2))),
    ("input-untouched", "after and before", lambda b, s: (b, np.exp(s, out=s))),
    ("threads", "several threads", lambda *hits: through_shared_buffer(hits)),
]:
    breaks(law, found)(suppressor(suppress))


@breaks("foreign-files", "claims other.txt")
@frozen
class AnyText(slidebox.DataFormat):
    name = "any-text"

    @classmethod
    def recognises(cls, path):
        return path.suffix == ".txt"

    def read(self, path, split, problems):
        return []


breaks("turned", "1 are left")(
    variant(MeanShift, name="faulty", suppress_turned=lambda _, boxes, s: (boxes[:1], s[:1]))
)
breaks("declared-locality", "before it and after it")(
    variant(MeanShift, name="faulty", ignores_weaker=True)
)


def stage(apply, **more):
    return variant(
        slidebox.Stage, name="faulty", apply=lambda _, found, scanned: apply(found), **more
    )


for law, found, faulty in [
    ("sound-detections", "labels", stage(lambda f: evolve(f, labels=["other"] * len(f)))),
    ("keeps-the-object", "No box", stage(lambda f: evolve(f, boxes=f.boxes + 300))),
    (
        "declared-scores",
        "changed",
        stage(lambda f: evolve(f, scores=f.scores + 9), keeps_scores=True),
    ),
    ("declared-count", "and with them", stage(lambda f: f, taken=lambda *_: 3)),
    (
        "declared-count",
        "if weaker ones follow",
        stage(lambda f: f, taken=lambda _, scores, scanned: len(scores) // 2),
    ),
    ("order", "Shuffled", stage(lambda f: f[:2])),
    ("input-untouched", "after and before", stage(lambda f: f[np.exp(f.scores, out=f.scores) > 0])),
    ("threads", "several threads", stage(through_shared_buffer)),
]:
    breaks(law, found)(faulty)

for faulty in (
    variant(Fhog, name="faulty", to_onnx=lambda self, x, at: Fhog.to_onnx(self, x[..., ::-1], at)),
    variant(Means, fitted=variant(LinearScorer, to_onnx=lambda self, f: f.dot(self.weights))),
    variant(Pyramid, name="faulty", to_onnx=lambda *given: Pyramid.to_onnx(*given) * 2),
    variant(MeanShift, name="faulty", to_onnx=lambda _, found: found),
    stage(lambda f: f, to_onnx=lambda _, f, picture, scan: evolve(f, boxes=f.boxes + 1)),
):
    breaks("onnx", "graph")(faulty)

for sound in (Pixels, Pyramid, MeanShift, stage(lambda found: found)):
    breaks("repeatable-fit", "two fits")(
        variant(sound, name="faulty", arrays=lambda _: {"count": np.array([next(counter)])})
    )
    breaks("save-and-load", "accepts no arrays")(
        variant(sound, name="faulty", arrays=lambda _: {"unread": np.zeros(1)})
    )


PLANTED = {(component.kind, law) for component, law in BUGS.values()}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(bug):
    component, law = BUGS[bug]
    with pytest.raises(BrokenLaw, match=f"breaks the law '{law}'"):
        check_law(component, law)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    ("kind", "law"),
    [
        (kind, law)
        for kind in LAWS
        for law in LAWS[kind]
        if (kind, law.name) not in PLANTED - {*BROKEN}
    ],
    ids=lambda v: getattr(v, "name", v),
)
def test_each_law_can_fail_and_says_what_to_do(kind, law):
    component, found = BROKEN["descriptor" if kind == "all" else kind, law.name]
    with pytest.raises(
        BrokenLaw, match=f"breaks the law '{law.name}'.*\n.*\nFound: .*({found})"
    ) as error:
        check_law(component, law.name)
    assert law.remedy in str(error.value)


test_the_components_are_sound_without_their_faults = conformance(
    Pixels, Means, Centring, *SOUND, examples=2
)


def test_a_fault_away_from_the_defaults_is_found():
    @frozen
    class Shrinking(Pixels):
        less: int = slidebox.parameter(0, at_least=0)

        def length(self, window):
            return Pixels.length(self, window) - self.less

    check_law(Shrinking(), "declared-length")
    with pytest.raises(BrokenLaw):
        check_law(Shrinking, "declared-length")


def test_an_exempt_law_is_skipped_with_its_reason():
    (mark,) = conformance(variant(Pixels, exemptions={"shift": "It uses position."})).pytestmark
    skipped = {case.id: case.marks[0].kwargs["reason"] for case in mark.args[1] if case.marks}
    assert skipped == {"descriptor-pixels-shift": "It uses position."}


@pytest.mark.parametrize(
    ("exemptions", "message"), [({"shfit": "Why."}, "mean 'shift'"), ({"shift": ""}, "a reason")]
)
def test_an_exemption_needs_a_real_law_and_a_reason(exemptions, message):
    with pytest.raises(BrokenLaw, match=message):
        check_law(variant(Pixels, exemptions=exemptions), "finite")


def test_a_scanner_of_other_inputs_supplies_its_example():
    @frozen
    class FirstView(slidebox.Scanner):
        name = "first-view"
        example: ClassVar = {"views": 2}
        views: int = slidebox.parameter()

        def example_input(self, image):
            return [image] * self.views

        def open(self, image, window, descriptor):
            first, _ = image
            return Pyramid().open(first, window, descriptor)

    check_law(FirstView, "training-row", examples=3)
    with pytest.raises(BrokenLaw, match=r"views: is missing.*`example`"):
        check_law(variant(FirstView, example={}), "training-row")
