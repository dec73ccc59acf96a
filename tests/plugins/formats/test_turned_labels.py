import json
import math

import numpy as np
import pytest
import shapely
from PIL import Image
from shapely import affinity

import slidebox
from slidebox.boxes import corners_of

TURNED = [60, 40, 140, 60, 30]
OUTLINE = affinity.rotate(shapely.Polygon([(60, 40), (140, 40), (140, 60), (60, 60)]), -30)
POINTS = np.array(OUTLINE.exterior.coords[:4])


def text(values, between=" "):
    return between.join(map(str, np.ravel(values)))


def coco(**item):
    images = [{"id": 1, "file_name": "a.png"}]
    items = [{"image_id": 1, "category_id": 1, **item}]
    return json.dumps(
        {"images": images, "annotations": items, "categories": [{"id": 1, "name": "ship"}]}
    )


def label_studio():
    value = {"x": POINTS[0, 0] / 2, "y": POINTS[0, 1], "width": 40, "height": 20, "rotation": 330}
    size = {"original_width": 200, "original_height": 100}
    result = [size | {"value": value | {"rectanglelabels": ["ship"]}}]
    return json.dumps([{"data": {"image": "a.png"}, "annotations": [{"result": result}]}])


def labelme(points):
    shape = {"label": "ship", "points": np.array(points).tolist(), "shape_type": "polygon"}
    return json.dumps({"shapes": [shape]})


def read(folder, files):
    Image.new("L", (200, 100)).save(folder / "a.png")
    for name, content in files.items():
        (folder / name).write_text(content)
    return slidebox.read_labels(folder)


FILES = {
    "yolo": {"a.txt": f"0 {text(POINTS / (200, 100))}"},
    "yolo, anticlockwise": {"a.txt": f"0 {text(POINTS[[0, 3, 2, 1]] / (200, 100))}"},
    "dota": {"a.txt": f"imagesource:GoogleEarth\r\ngsd:0.1\r\n{text(POINTS)} ship 0\r\n"},
    "dota with commas": {"a.txt": f"{text(POINTS, ', ')}, ship"},
    "roLabelImg": {
        "a.xml": "<annotation><object><name>ship</name><robndbox><cx>100</cx><cy>50</cy><w>80</w>"
        f"<h>20</h><angle>{math.radians(330)}</angle></robndbox></object></annotation>"
    },
    "cvat": {
        "all.xml": '<annotations><image name="a.png"><box label="ship" xtl="60" ytl="40" '
        'xbr="140" ybr="60" rotation="330"/></image></annotations>'
    },
    "label studio": {"all.json": label_studio()},
    "coco by cvat": {"all.json": coco(bbox=[60, 40, 80, 20], attributes={"rotation": 330})},
    "coco, closed": {"all.json": coco(segmentation=[np.resize(POINTS, 10).tolist()])},
    "polygon": {"a.json": labelme(OUTLINE.segmentize(15).exterior.coords)},
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_gives_the_same_turned_box(name, tmp_path, caplog):
    (sample,) = read(tmp_path, FILES[name])
    assert sample.turned[0] == pytest.approx(TURNED, abs=0.02)
    assert sample.boxes[0] == pytest.approx(OUTLINE.bounds, abs=0.02)
    assert not caplog.records


def test_a_round_polygon_has_no_angle(tmp_path):
    circle = affinity.rotate(shapely.Point(100, 50).buffer(30, 3), 10)
    (sample,) = read(tmp_path, {"a.json": labelme(circle.exterior.coords)})
    assert sample.turned is None


def test_an_image_whose_boxes_lie_upright_has_angles_like_the_rest(tmp_path):
    Image.new("L", (200, 100)).save(tmp_path / "b.png")
    _, plain = read(tmp_path, FILES["dota"] | {"b.txt": "1 2 31 2 31 22 1 22 small car 1"})
    assert plain.turned.tolist() == [[1, 2, 31, 22, 0]]
    assert (plain.labels.tolist(), plain.difficult.tolist()) == (["small car"], [True])
    assert plain.of_classes("ship").turned.shape == (0, 5)


def test_an_outline_follows_the_photos_orientation(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.new("L", (200, 100)).save(tmp_path / "a.jpg", exif=exif)
    table = json.loads(labelme(POINTS)) | {"imageWidth": 200, "imageHeight": 100}
    (tmp_path / "a.json").write_text(json.dumps(table))
    (sample,) = slidebox.read_labels(tmp_path)
    expected = np.column_stack([100 - POINTS[:, 1], POINTS[:, 0]])
    assert corners_of(sample.turned)[0] == pytest.approx(expected, abs=0.02)
