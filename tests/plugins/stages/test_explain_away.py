import numpy as np
import pytest
from attrs import evolve

import slidebox
from rigs import frames_of, ring, standing
from slidebox import Detections, Sample, SlideboxError
from slidebox.boxes import centres, share_inside
from slidebox.multiview import Rig, Views, Volumes, outlines
from slidebox_plugins.stages.crowds.crowd import EVIDENCE, Crowd
from toys import toy_spec

RIG = Rig(ring(), ((-2, -2, 0), (2, 2, 1)))
TABLES = {
    "window": {"size": [24, 24], "object": [18, 18]},
    "descriptor": {"name": "hog", "cell": 4},
    "scanner": {"name": "sliding-box", "step": 0.25},
    "classifier": {"name": "pooled-views"},
    "suppressor": {"name": "distance", "radius": 0.1},
    "stages": ["explain-away"],
    "training": {"random_negatives": 150, "rounds": 1, "per_round": 150, "negative_overlap": 0.1},
    "data": {"validation": 0},
    "evaluation": {"protocols": ["moda"]},
}


def instant(seed):
    """Three targets before a background that stays."""
    places = np.array([[-1.1, 0.9], [1.1, 0.8], [0.1, -1.1]])
    boxes = standing(places + np.random.default_rng(seed).uniform(-0.5, 0.5, (3, 2)))
    views = Views(tuple(frames_of(RIG.cameras, boxes)), RIG)
    return Sample(str(seed), views, boxes, group="video", geometry=Volumes(RIG))


@pytest.fixture(scope="module")
def trained():
    return slidebox.fit(slidebox.load_spec(TABLES), list(map(instant, range(10))), jobs=1).detector


def finds_all(detector, frames, boxes):
    gaps = np.linalg.norm(centres(detector.detect(frames).boxes)[:, None] - centres(boxes), axis=2)
    return len(gaps) == len(boxes) and gaps.min(axis=0).max() < 0.5


def test_it_finds_each_object_once_and_is_saved(trained, tmp_path):
    trained.save(tmp_path / "model")
    loaded = slidebox.load(tmp_path / "model")
    for sample in map(instant, range(20, 24)):
        assert finds_all(trained, sample.image, sample.boxes)
        assert (
            loaded.detect(sample.image, -4).records() == trained.detect(sample.image, -4).records()
        )


def test_a_background_that_no_longer_fits_is_left_out(trained):
    sample, (stage,) = instant(20), trained.stages
    without = evolve(trained, stages=(evolve(stage, backgrounds=()),))
    elsewhere = frames_of(RIG.cameras, sample.boxes, seed=5)
    assert trained.detect(elsewhere).records() == without.detect(elsewhere).records()
    assert finds_all(trained, elsewhere, sample.boxes)
    dim = [(0.7 * frame).astype(np.uint8) for frame in sample.image.images]
    assert trained.detect(dim).records() != without.detect(dim).records()


def test_the_evidence_beside_an_object(trained):
    """The second volume is empty, and straight behind the first as the first camera sees them."""
    boxes = standing([[1.5, 0.5], [0, 0]])
    scene = trained.open(frames_of(RIG.cameras, boxes[:1])).scene()
    crowd = Crowd(Detections(boxes, [1, 1], ["a"] * 2), scene, trained.stages[0].backgrounds)
    before = dict(zip(EVIDENCE, crowd.evidence[1].copy(), strict=True))
    crowd.accept(0)
    after = dict(zip(EVIDENCE, crowd.evidence[1], strict=True))
    front, back = outlines(RIG.cameras[0], boxes)[:, None]
    clear, left = "its shares that no nearer object hides", "foreground that no object explains"
    assert before[clear] == 3 and after[clear] == pytest.approx(
        3 - share_inside(back, front).item()
    )
    assert after[left] < before[left] / 2 and crowd.open.tolist() == [False, True]


def test_it_refuses_single_images():
    with pytest.raises(SlideboxError, match="needs the scanner sliding-box"):
        toy_spec(stages=["explain-away"])
