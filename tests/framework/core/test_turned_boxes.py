import json

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import affinity

from slidebox import Detections, Sample
from slidebox.boxes import TURNED, Turned, corners_of, least_rectangle, turned_boxes, turned_nms
from slidebox.data.recorded import read_detections
from slidebox.evaluation import Predictions
from slidebox_plugins.protocols.coco import Coco
from slidebox_plugins.protocols.voc import Voc

# Whole numbers and right angles give the shared edges and corners that clipping stumbles on.
places = st.integers(-9, 9) | st.floats(-30, 30)
sides = st.integers(1, 12) | st.floats(0.5, 60)
angles = st.sampled_from([0, 45, 90, 180, -90, 1e-9]) | st.floats(-360, 360)
boxes = st.lists(st.tuples(places, places, sides, sides, angles), min_size=1, max_size=6).map(
    lambda rows: turned_boxes(*np.hsplit(np.array(rows, float), [2, 4])[:2], np.array(rows)[:, 4])
)


def polygon(box):
    return affinity.rotate(shapely.box(*box[:4]), -box[4])  # Shapely's y points up


def shared(one, other):
    return shapely.intersection(one, other, grid_size=1e-10).area


@settings(max_examples=300)
@given(boxes, boxes)
def test_overlap_is_shapelys(first, second):
    ours, theirs = list(map(polygon, first)), list(map(polygon, second))
    areas = np.array([[shared(a, b) for b in theirs] for a in ours])
    own, its = shapely.area(ours)[:, None], shapely.area(theirs)
    assert TURNED.overlap(first, second) == pytest.approx(areas / (own + its - areas), abs=1e-6)
    assert TURNED.share_inside(first, second) == pytest.approx(areas / own, abs=1e-6)
    assert TURNED.bounds(first) == pytest.approx(shapely.bounds(ours), abs=1e-6)


@given(boxes)
def test_suppression_is_greedy(given):
    overlaps, expected = TURNED.overlap(given, given), []
    for index in range(len(given)):
        if (overlaps[index, expected] <= 0.2345).all():
            expected.append(index)
    assert turned_nms(given, -np.arange(len(given)), 0.2345, 1).tolist() == expected


@given(st.integers(0, 999))
def test_the_least_rectangle_is_shapelys(seed):
    points = np.random.default_rng(seed).normal(size=(9, 2)) * (40, 15)
    ours, cloud = polygon(least_rectangle(points)), shapely.MultiPoint(points)
    assert ours.area == pytest.approx(shapely.oriented_envelope(cloud).area, rel=2e-3)
    assert ours.buffer(1e-6).contains(cloud)


@given(boxes, st.sampled_from([180, 360]))
def test_moves_lead_back_to_the_object(objects, period):
    geometry = Turned(period)
    near = geometry.jitter(objects, 0.2, 0.2, np.random.default_rng(0))
    moves = geometry.moves(near, objects)
    assert abs(moves).max() < 0.5
    assert geometry.overlap(geometry.moved(near, moves), objects).diagonal() == pytest.approx(1)


def test_a_quarter_turn_puts_the_top_on_the_left():
    found = Detections([[10, 0, 30, 40, 90]], [1], ["a"])
    assert found.corners[0].round(9).tolist() == [[0, 30], [0, 10], [40, 10], [40, 30]]
    assert found.boxes[0] == pytest.approx([0, 10, 40, 30])
    assert found[0].box == pytest.approx([0, 10, 40, 30])
    assert found[:1].angles.tolist() == [90]
    assert found.upright().angles is found.upright().corners is None


def test_a_turned_box_is_drawn_along_its_sides():
    found = Detections([[20, 40, 80, 60, 45]], [1], ["a"])
    drawn = np.asarray(found.draw(np.zeros((100, 100), np.uint8)))[..., 1]
    x, y = corners_of(found.outlines)[0, 2:].mean(axis=0).astype(int)
    assert drawn[y - 1 : y + 2, x - 1 : x + 2].any()
    assert not drawn[70:, 70:].any()


@pytest.mark.parametrize("protocol", [Voc(), Coco()])
def test_angles_count_only_where_both_sides_have_them(protocol):
    right, crossed = (Detections([[0, 40, 100, 60, angle]], [1], ["a"]) for angle in (45, -45))
    turned = Sample("", None, right.boxes, turned=right.outlines)

    def ap(sample, found):
        return protocol.measure(Predictions([sample], [found])).metrics["ap"]

    assert (ap(turned, right), ap(turned, crossed)) == (1, 0)
    assert ap(turned, crossed.upright()) == ap(Sample("", None, right.boxes), crossed) == 1


def test_a_file_of_detections_keeps_its_angles(tmp_path):
    found = Detections([[0, 40, 100, 60, 135]], [1], ["a"])
    (file := tmp_path / "found.jsonl").write_text(found.json_line("a.png"))
    assert json.loads(file.read_text())["detections"][0]["angle"] == 135
    (read,) = read_detections(file, [Sample("a.png", tmp_path / "a.png")], tmp_path)
    assert read.outlines == pytest.approx(found.outlines, abs=0.02)
