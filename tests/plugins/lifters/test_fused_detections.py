import numpy as np
import pytest
import tomli_w
from attrs import evolve

import slidebox
from rigs import frames_of, looking_at, ring, rolled, standing, write_video
from slidebox import Ensemble, SlideboxError, boxes_around
from slidebox.boxes import centres
from slidebox.components import PlattScaling, unstructure
from slidebox.images import PixelRange
from slidebox.multiview import outlines, set_upright
from slidebox_plugins.lifters.explaining import MISSED, explain

PLACES = np.array([[-1.2, 0.9], [1.1, 0.8], [0.1, -1.2]])


def assert_finds(lifted, frames, boxes, reach=0.3, **options):
    found = lifted.detect(frames, **options)
    gaps = np.linalg.norm(centres(found.boxes)[:, None] - centres(boxes), axis=2)
    assert len(found) == len(boxes) and gaps.min(axis=0).max() <= reach * np.ptp(boxes[0, ::3])


@pytest.mark.parametrize(
    ("count", "metre", "size"), [(2, 1, (240, 180)), (3, 1000, (480, 270)), (8, 39.37, (240, 180))]
)
def test_the_defaults_suit_any_rig(detector, count, metre, size):
    cameras, boxes = ring(count, metre, size), standing(PLACES) * metre
    assert_finds(
        slidebox.lift(detector, cameras, size=[metre] * 3), frames_of(cameras, boxes), boxes
    )


def test_objects_in_the_air(detector):
    cameras = ring(4)
    boxes = boxes_around(np.column_stack([PLACES, [0.6, 1.5, 1]]), np.full(3, 0.8))
    lifted = slidebox.lift(detector, cameras, size=[0.8] * 3, volume="sphere")
    assert_finds(lifted, frames_of(cameras, boxes), boxes, reach=0.5)


def test_scores_on_any_scale_and_several_classes(detector):
    cameras, boxes = ring(), standing(PLACES)
    platt = PlattScaling(4, 0)
    probable = evolve(detector, platt=platt, threshold=float(platt.probability(detector.threshold)))
    twins = Ensemble.of(
        [detector, evolve(detector, label="twin", threshold=detector.threshold + 0.1)]
    )
    for model in (probable, twins):
        lifted = slidebox.lift(model, cameras, size=[1, 1, 1])
        assert_finds(lifted, frames := frames_of(cameras, boxes), boxes)
        assert set(lifted.detect(frames).labels) == {"target"}


def test_rolled_cameras_are_set_upright(detector):
    """The target's bar is level, so the model hardly finds it on its side."""
    boxes = standing(PLACES)
    cameras, frames = zip(
        *map(rolled, ring(), frames_of(ring(), boxes), (90, -40, -90), strict=True), strict=True
    )
    assert detector.detect(frames[0], -1).scores[0] < detector.threshold + 0.1
    lifted = slidebox.lift(detector, cameras, size=[1, 1, 1])
    assert_finds(lifted, frames, boxes)
    assert lifted.detect(frames).scores.min() > 1.5

    upright, (camera, *_) = set_upright(frames, cameras, (90, -40, -90))
    assert np.abs(upright[0].astype(int) - frames_of(ring(), boxes)[0]).max() <= 1
    assert outlines(camera, boxes) == pytest.approx(outlines(ring()[0], boxes))
    assert camera.rays(np.array([[9.0, 7]])) == pytest.approx(ring()[0].rays(np.array([[9.0, 7]])))


def explained(shapes, distances, exposure, by_view):
    """Places that are far apart, with these outlines, and sure detections."""
    detections = np.array([[*box, 1] for boxes in by_view for box in boxes], np.float32)
    tables = (np.array(table, np.float32) for table in (shapes, distances, exposure))
    places, starts = (
        np.arange(len(shapes))[:, None] * np.ones(3),
        np.cumsum([0, *map(len, by_view)]),
    )
    return {int(p): s for p, s, _ in explain(places, *tables, detections, starts, False, 0.15)}


A, B = [0, 0, 10, 10], [50, 0, 60, 10]


def test_a_detection_supports_one_object():
    assert explained([[A, A], [A, B]], [[1, 1]] * 2, [[1, 1]] * 2, [[A], [A]]) == {0: 2}


@pytest.mark.parametrize(
    ("distance", "exposure", "score"), [(2, 1, 1), (0.5, 0, 1), (0.5, 1, 1 - MISSED)]
)
def test_only_a_clear_view_counts_against_a_place(distance, exposure, score):
    """In the first view, the second place is hidden, out of the frame, or in plain view."""
    shapes = [[A, A, A], [A, B, B]]
    scores = explained(
        shapes, [[1] * 3, [distance, 1, 1]], [[1] * 3, [exposure, 1, 0]], [[A], [A, B], [A]]
    )
    assert scores == pytest.approx({0: 3, 1: score})


def test_a_saved_model_is_the_same(detector, tmp_path):
    cameras, boxes = ring(), standing(PLACES)
    deep = [frame.astype(np.uint16) + 5000 for frame in frames_of(cameras, boxes)]
    model = evolve(detector, pixel_range=PixelRange(5000, 5255))
    lifted = evolve(slidebox.lift(model, cameras, size=[1, 1, 1]), threshold=0.8)
    lifted.save(tmp_path / "model")
    loaded = slidebox.load(tmp_path / "model")
    assert loaded.to_bytes() == lifted.to_bytes() and loaded.threshold == 0.8
    assert loaded.detect(deep).records() == lifted.detect(deep, threads=1).records()
    assert_finds(loaded, deep, boxes, bgr=True)


@pytest.mark.parametrize("metre", [1, 100, 1000])
def test_a_person_s_size_follows_from_the_cameras(detector, metre):
    lifted = slidebox.lift(evolve(detector, label="person"), ring(4, metre))
    assert lifted.size == pytest.approx(np.array([0.5, 0.5, 1.8]) * metre)


def test_what_cannot_be_settled_is_asked_for(detector):
    person = evolve(detector, label="person")
    below = [looking_at((x, -5, -2), (0, 0, -1)) for x in (-2, 2)]
    low = [looking_at((x, -6000, 700), (0, 0, 600)) for x in (-3000, 3000)]  # mm or cm?
    for arguments, options, message in [
        ((detector, ring()), {}, "Give the object's size"),
        ((person, below), {}, "do not tell the calibration's unit"),
        ((person, low), {}, "do not tell the calibration's unit"),
        ((detector, below), {"size": [1, 1, 1]}, "Z must point up"),
        ((detector, ring()), {"size": [1, 0, 1]}, "three lengths above 0"),
        ((detector, ring()), {"size": [1000] * 3}, "units"),
        ((detector, ring(3, 10), [-9, -9, 0, 9, 9, 1], [1.5] * 3), {}, "pixels high.*units"),
        ((person, ring(), [1, 1, 0, -1, -1, 2]), {}, "low corner"),
        ((person, ring()), {"offsets": [0, 0, 0]}, "Offsets are for footage"),
    ]:
        with pytest.raises(SlideboxError, match=message):
            slidebox.lift(*arguments, **options)


def test_the_command_needs_only_a_size(model, cli, tmp_path):
    (tmp_path / "rig.toml").write_text(tomli_w.dumps({"camera": unstructure(ring())}))
    status, _, _ = cli(
        "lift", model, tmp_path / "rig.toml", "-o", tmp_path / "m", "--size", 1, 1, 1
    )
    assert status == 0
    assert_finds(
        slidebox.load(tmp_path / "m"), frames_of(ring(), standing(PLACES)), standing(PLACES)
    )


def test_person_on_terrace(data):
    from slidebox.evaluation import Protocol, assess, predict

    lifted = slidebox.lift("person", data / "terrace/calibration")
    samples = slidebox.read_labels(data / "terrace", "train")[::5]
    moda = slidebox.structure("moda", Protocol)
    assert assess(predict(lifted, samples, 1, ""), [moda]).headline > 0.83


def test_footage_trains_a_sliding_box(detector, tmp_path):
    """With one camera on its side, which the sliding box must set upright too."""
    rng, rolls = np.random.default_rng(0), (0, 90, 0)

    def instant(seed):
        boxes = standing((PLACES + rng.uniform(-0.5, 0.5, (3, 2)))[rng.permutation(3)[:2]])
        views = map(rolled, ring(), frames_of(ring(), boxes, seed), rolls, strict=True)
        return boxes, *zip(*views, strict=True)

    instants = [instant(seed) for seed in range(13)]
    (boxes, cameras, frames), where = instants.pop(), ([-2, -2, 0, 2, 2, 1], [1, 1, 1])
    videos = [write_video(tmp_path / f"{v}.mp4", [i[2][v] for i in instants], 2) for v in range(3)]
    slidebox.lift(detector, cameras, *where, footage=videos, jobs=1).save(tmp_path / "model")
    trained = slidebox.load(tmp_path / "model")
    assert trained.pipeline.scanner.site.layout.rolls == rolls and trained.labels == ("target",)
    assert_finds(trained, frames, boxes)
    with pytest.raises(SlideboxError, match="too few"):
        slidebox.lift(detector, cameras, *where, footage=videos, offsets=[0, 0, 5], jobs=1)


def test_stages_get_only_boxes_that_fit_a_place(detector):
    """The region is in the frames' middle, so the search's pixels are not the frames'."""
    given = []

    class Witness(slidebox.Stage):
        keeps_scores = True

        def apply(self, found, scanned):
            given.extend(found.boxes)
            return found

    cameras, boxes = ring(), standing([[0, 0], [-2.5, -0.8]])
    model = evolve(detector, stages=(Witness(),))
    lifted = slidebox.lift(model, cameras[:2], [-0.2, -0.2, 0, 0.2, 0.2, 1], [1, 1, 1])
    assert_finds(lifted, frames_of(cameras[:2], boxes), boxes[:1])
    assert len(given) == 2
