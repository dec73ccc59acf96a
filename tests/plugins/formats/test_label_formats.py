"""One set of boxes, written as each tool writes it."""

import contextlib
import json
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image
from pycocotools.coco import COCO

import slidebox
from slidebox import SlideboxError, Source

WIDTH, HEIGHT = 200, 100
BOXES = {
    "a": [("cat", 10, 20, 50, 60), ("dog", 100.5, 10, 150, 90)],
    "b": [("cat", 0, 0, 40, 30)],
    "c": [],
}
ROWS = [(name, *box) for name, boxes in BOXES.items() for box in boxes]


def voc(extra=""):
    return {
        f"{name}.xml": "<annotation><size><width>0</width><height>0</height></size>"
        + "".join(
            f"<object><name>{label}</name>{extra}<bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin>"
            f"<xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox></object>"
            for label, x1, y1, x2, y2 in boxes
        )
        + "</annotation>"
        for name, boxes in BOXES.items()
    }


def pascal_text():
    return {
        f"{name}.txt": f'# PASCAL Annotation Version 1.00\nImage filename : "pos/{name}.png"\n'
        "Image size (X x Y x C) : 200 x 100 x 3\n# Top left pixel co-ordinates : (1, 1)\n"
        + "".join(
            f'Bounding box for object 1 "PAS{label}" (Xmin, Ymin) - (Xmax, Ymax) : '
            f"({x1 + 1}, {y1 + 1}) - ({x2}, {y2})\n"
            for label, x1, y1, x2, y2 in boxes
        )
        for name, boxes in BOXES.items()
    }


def coco(**extra):
    images = [
        {"id": n, "file_name": f"C:\\data\\{n}.jpeg", "width": 200, "height": 100} for n in BOXES
    ]
    ids = {"unused": 0, "cat": 3, "dog": 17}
    annotations = [
        {"image_id": name, "category_id": ids[label], "bbox": [x1, y1, x2 - x1, y2 - y1], **extra}
        for name, label, x1, y1, x2, y2 in ROWS
    ]
    categories = [{"id": number, "name": name} for name, number in ids.items()]
    table = {"images": images, "annotations": annotations, "categories": categories}
    return {"labels.json": json.dumps(table)}


def yolo():
    return {"data.yaml": "names:\n  2: cat\n  5: dog\n  6: no\n"} | {
        f"{name}.txt": "".join(
            f"{2 if label == 'cat' else 5} {(x1 + x2) / 400} {(y1 + y2) / 200} "
            f"{(x2 - x1) / 200} {(y2 - y1) / 100}\n"
            for label, x1, y1, x2, y2 in boxes
        )
        for name, boxes in BOXES.items()
    }


def xml_images(attribute, box):
    return "".join(
        f'<image {attribute}="../train/images/{name}.png">{"".join(box(*b) for b in boxes)}</image>'
        for name, boxes in BOXES.items()
    )


def cvat(extra=""):
    def box(label, x1, y1, x2, y2):
        return f'<box label="{label}" xtl="{x1}" ytl="{y1}" xbr="{x2}" ybr="{y2}" {extra}/>'

    return {"annotations.xml": f"<annotations>{xml_images('name', box)}</annotations>"}


def imglab(extra=""):
    def box(label, x1, y1, x2, y2):
        place = f'left="{x1}" top="{y1}" width="{x2 - x1}" height="{y2 - y1}"'
        return f"<box {place} {extra}><label>{label}</label></box>"

    return {"set.xml": f"<dataset><images>{xml_images('file', box)}</images></dataset>"}


def label_studio(short=False, rotation=0):
    def task(name, boxes):
        size = {"original_width": WIDTH, "original_height": HEIGHT}
        values = [
            {"x": x1 / 2, "y": y1, "width": (x2 - x1) / 2, "height": y2 - y1}
            | {"rotation": rotation, "rectanglelabels": [label]}
            for label, x1, y1, x2, y2 in boxes
        ]
        data = {"image": f"/data/upload/1/0a1b2c3d-{name}.png"}
        if short:
            return data | {"annotation_id": 1, "label": [value | size for value in values]}
        return {"data": data, "annotations": [{"result": [size | {"value": v} for v in values]}]}

    return {"export.json": json.dumps([task(*item) for item in BOXES.items()])}


def labelme(**extra):
    def shape(label, x1, y1, x2, y2):
        return {"label": label, "points": [[x2, y1], [x1, y2]], "shape_type": "rectangle", **extra}

    return {
        f"{name}.json": json.dumps({"shapes": [shape(*b) for b in boxes], "imagePath": "old.png"})
        for name, boxes in BOXES.items()
    }


def table(head="filename,class,xmin,ymin,xmax,ymax", row="{n}.png,{c},{x1},{y1},{x2},{y2}"):
    lines = [
        row.format(n=n, c=c, x1=x1, y1=y1, x2=x2, y2=y2, w=x2 - x1, h=y2 - y1)
        for n, c, x1, y1, x2, y2 in ROWS
    ]
    empty = row.format(n="c", **dict.fromkeys(["c", "x1", "y1", "x2", "y2", "w", "h"], ""))
    return {"labels.csv": "\n".join([head, *lines, empty])}


def spreadsheet():
    text = table("Y Max;X-Max;Kind;ymin;XMIN;File", "{y2};{x2};{c};{y1};{x1};{n}")["labels.csv"]
    return {
        "labels.csv": "\ufeffMy labels;;\r\n\r\n"
        + text.replace(".", ",").replace("\n", "\r\n;;\r\n")
    }


def box_lines():
    return {"boxes.txt": "".join(f"{n}.png {x + 1} {y + 1} {X} {Y}\n" for n, _, x, y, X, Y in ROWS)}


def class_lines():
    return {
        f"{name}.txt": "\n".join(" ".join(map(str, box)) for box in boxes)
        for name, boxes in BOXES.items()
    }


WRITTEN = [
    ("voc", voc()),
    ("pascal-text", pascal_text()),
    ("coco", coco()),
    ("yolo", yolo()),
    ("cvat", cvat()),
    ("imglab", imglab()),
    ("label-studio", label_studio()),
    ("label-studio", label_studio(short=True)),
    ("labelme", labelme()),
    ("csv", table()),
    ("csv", table("image\tx\ty\twidth\theight\tlabel", "{n}.jpg\t{x1}\t{y1}\t{w}\t{h}\t{c}")),
    ("csv", spreadsheet()),
    ("box-lines", box_lines()),
    ("class-lines", class_lines()),
]
each_format = pytest.mark.parametrize(("name", "files"), WRITTEN, ids=[name for name, _ in WRITTEN])


def write(folder, files, images=BOXES):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    for name in images:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (WIDTH, HEIGHT)).save(folder / f"{name}.png")
    return folder


def read(path, split=None):
    problems = []
    return list(slidebox.data.recognise(path).read(path, split, problems)), problems


def rows(samples):
    return [
        (sample.image.stem, label, *box)
        for sample in samples
        for label, box in zip(sample.labels.tolist(), sample.boxes.tolist(), strict=True)
    ]


@each_format
def test_every_format_gives_the_same_boxes(name, files, tmp_path):
    samples, problems = read(write(tmp_path, files))
    assert slidebox.data.recognise(tmp_path).name == name
    assert slidebox.data.recognise(tmp_path / next(iter(files))).name == name
    assert [sample.image.stem for sample in samples] == list(BOXES)
    assert rows(samples) == [(n, "" if name == "box-lines" else c, *box) for n, c, *box in ROWS]
    assert not problems and not any(sample.ignored.any() for sample in samples)


@each_format
def test_a_byte_order_mark_and_windows_lines_change_nothing(name, files, tmp_path):
    plain, _ = read(write(tmp_path / "plain", files))
    saved = {n: "\ufeff" + t.lstrip("\ufeff").replace("\n", "\r\n") for n, t in files.items()}
    samples, problems = read(write(tmp_path / "saved", saved))
    assert (rows(samples), len(samples), problems) == (rows(plain), 3, [])


@pytest.mark.parametrize(
    ("files", "difficult"),
    [
        (voc("<difficult>1</difficult>"), True),
        (coco(iscrowd=1), False),
        (coco(ignore=True), False),
        (coco(attributes={"difficult": True}), True),
        (imglab("ignore='1'"), False),
        (imglab("difficult='1'"), True),
        (labelme(flags={"difficult": True}), True),
        (labelme(flags={"iscrowd": True}), False),
        (table("file,x1,y1,x2,y2,difficult", "{n},{x1},{y1},{x2},{y2},1"), True),
        (table("file,x1,y1,x2,y2,difficult,iscrowd", "{n},{x1},{y1},{x2},{y2},0,1"), False),
        (
            {name: re.sub(r"(?m)(?<=\d)$", " difficult", t) for name, t in class_lines().items()},
            True,
        ),
    ],
)
def test_marked_boxes_are_difficult_objects_or_regions_to_ignore(files, difficult, tmp_path):
    samples, _ = read(write(tmp_path, files))
    assert [sample.ignored.tolist() for sample in samples] == [[True, True], [True], []]
    assert samples[0].difficult.tolist() == [difficult] * 2


@pytest.mark.parametrize(
    ("files", "turned"),
    [
        (cvat('rotation="90"'), [85.25, 25.25, 165.25, 74.75]),
        (coco(attributes={"rotation": 90}), [85.25, 25.25, 165.25, 74.75]),
        (label_studio(rotation=90), [20.5, 10, 100.5, 59.5]),  # about its first corner
    ],
)
def test_a_rotated_box_gives_the_upright_box_around_it_and_its_angle(files, turned, tmp_path):
    samples, problems = read(write(tmp_path, files))
    assert samples[0].boxes[-1].tolist() == pytest.approx(turned)
    assert samples[0].turned[-1, 4] == pytest.approx(-90)
    assert not any("is rotated" in line for line in problems)


def test_a_missing_label_file_follows_the_formats_convention(tmp_path):
    samples, problems = read(write(tmp_path / "yolo", yolo(), [*BOXES, "d"]))
    assert len(samples) == 4 and "background" in problems[0] and "d.png" in problems[0]
    samples, problems = read(write(tmp_path / "voc", voc() | {"c.xml": ""}, [*BOXES, "d"]))
    assert len(samples) == 3 and problems == [
        f"{tmp_path / 'voc/d.png'}: left out, since it has no label file."
    ]


@pytest.mark.parametrize("layout", ["{split}/{kind}", "{kind}/{split}"])
def test_yolo_splits_whose_images_share_a_name(layout, tmp_path):
    def place(split, kind):
        return layout.format(split=split, kind=kind)

    files = {
        "data.yaml": f"train: ../{place('one', 'images')}\nval: /data/{place('two', 'images')}\n"
        "names: [cat]",
        "README.txt": "Exported in 2024",
        f"{place('one', 'labels')}/a.txt": "0 0.5 0.5 0.5 0.5",
        f"{place('two', 'labels')}/a.txt": "0 0.1 0.2 0.3 0.2 0.2 0.6",
    }
    write(tmp_path, files, [f"{place(split, 'images')}/a" for split in ("one", "two")])
    assert rows(read(tmp_path, "train")[0]) == [("a", "cat", 50, 25, 150, 75)]
    assert rows(read(tmp_path / "data.yaml", "valid")[0]) == [("a", "cat", 20, 20, 60, 60)]
    assert rows(read(tmp_path / place("one", "labels"))[0]) == [("a", "cat", 50, 25, 150, 75)]
    assert (len(read(tmp_path)[0]), read(tmp_path)[1]) == (2, [])
    with pytest.raises(SlideboxError, match="no split 'test'"):
        read(tmp_path, "test")


def test_splits_by_folder_by_file_name_and_by_list(tmp_path):
    for split in ("train", "valid"):
        write(tmp_path / "roboflow" / split, coco())
    assert {s.image.parent.name for s in read(tmp_path / "roboflow", "val")[0]} == {"valid"}
    files = {"training.xml": imglab()["set.xml"], "testing.xml": "<dataset><images/></dataset>"}
    write(tmp_path / "dlib", files)
    assert [len(read(tmp_path / "dlib", split)[0]) for split in ("train", "test")] == [3, 0]
    write(tmp_path / "voc", voc() | table() | {"ImageSets/Main/val.txt": "b\r\nx\r\n"})
    samples, problems = read(tmp_path / "voc", "val")
    assert [s.image.stem for s in samples] == ["b"] and "'x'" in problems[0]


@pytest.mark.parametrize("files", [voc(), coco(), yolo(), labelme(), table(), class_lines()])
def test_the_splits_of_a_set_are_listed_and_each_can_be_read(files, tmp_path):
    for folder in ("Training", "valid", "test", "extras"):
        write(tmp_path / folder, files)
    reader = slidebox.data.recognise(tmp_path)
    assert reader.splits(tmp_path) == ["train", "val", "test"]
    for split, folder in (("train", "Training"), ("val", "valid"), ("test", "test")):
        assert [s.image.parent.name for s in reader.read(tmp_path, split, [])] == [folder] * 3
    assert reader.splits(tmp_path / "test") == []


def test_vocs_lists_for_one_class_are_no_splits(tmp_path):
    lists = dict.fromkeys(["train", "val", "trainval", "test", "cat_test", "cat_trainval"], "a")
    write(tmp_path, voc() | {f"ImageSets/Main/{name}.txt": text for name, text in lists.items()})
    assert slidebox.data.recognise(tmp_path).splits(tmp_path) == ["train", "val", "test"]


def test_a_table_has_splits_in_a_column(tmp_path):
    text = "file,x1,y1,x2,y2,split\na.png,1,1,9,9,train\nb.png,1,1,9,9,test"
    assert rows(read(write(tmp_path, {"all.csv": text}), "test")[0]) == [("b", "", 1, 1, 9, 9)]


@pytest.mark.parametrize("row", ["0.1,0.2,0.5,0.6", "10%,20%,50%,60%"])
def test_a_table_of_shares(row, tmp_path):
    samples, _ = read(write(tmp_path, {"labels.csv": f"file,xmin,ymin,xmax,ymax\na.png,{row}"}))
    assert samples[0].boxes.tolist() == [[20, 20, 100, 60]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("a.png,1,2,30,40,cat", "headings"),
        ("file,kind,who,x1,y1,x2,y2\na.png,cat,me,1,2,30,40", "'kind' or 'who'"),
        ("file;x1;y1;x2;y2\na.png;1,500;2;30;40", "thousands or decimals"),
        ("file,x1,y1,x2,y2\na.png,1,5,2,30,40", "more cells than headings"),
    ],
)
def test_a_table_that_cannot_be_known_says_why(text, cause, tmp_path):
    with pytest.raises(SlideboxError, match=cause):
        slidebox.read_sources([Source("labels.csv")], write(tmp_path, {"labels.csv": text}))


def test_doubtful_classes_are_named(tmp_path, caplog):
    text = "file,label,x1,y1,x2,y2\ra,cat,1,1,9,9\ra,Cat,2,2,9,9\rb,dog,1,1,9,9\rb,,3,3,9,9"
    _, second = slidebox.read_sources([Source()], write(tmp_path, {"labels.csv": text}))
    assert second.ignored.tolist() == [False, True]
    assert "'Cat' and 'cat'" in caplog.text and "has no class" in caplog.text


def test_folders_of_crops(tmp_path):
    samples, _ = read(write(tmp_path, {}, ["Positives/1", "Positives/2", "neg/1"]))
    assert [(s.crop, s.background, s.boxes.tolist()) for s in samples] == [
        *[(True, False, [[0, 0, WIDTH, HEIGHT]])] * 2,
        (False, True, []),
    ]


@each_format
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(edits=st.data())
def test_a_damaged_file_gives_sound_boxes_or_a_message(name, files, tmp_path, edits):
    target = edits.draw(st.sampled_from([file for file, text in files.items() if text]))
    pieces = re.split(r"([\w.]+)", files[target])
    junk = st.sampled_from(
        ["", "nan", "1e999", "-1", "null", "[]", "{}", '"', "\0", "\n", "9" * 400]
    )
    for _ in range(edits.draw(st.integers(1, 3))):
        pieces[edits.draw(st.integers(0, len(pieces) - 1))] = edits.draw(junk | st.text(max_size=3))
    write(tmp_path, files | {target: "".join(pieces)})
    with contextlib.suppress(SlideboxError):
        for sample in slidebox.read_sources(
            [Source(format=slidebox.structure(name, slidebox.DataFormat))], tmp_path
        ):
            assert (
                np.isfinite(sample.boxes).all() and (slidebox.boxes.sizes(sample.boxes) > 0).all()
            )


def test_a_real_coco_export_equals_pycocotools(data):
    reference = COCO(data / "label-formats/coco/_annotations.coco.json")
    expected = [
        (
            reference.imgs[a["image_id"]]["file_name"][:-4],
            reference.cats[a["category_id"]]["name"],
            x,
            y,
            x + w,
            y + h,
        )
        for a in reference.anns.values()
        for x, y, w, h in [a["bbox"]]
    ]
    assert sorted(rows(read(data / "label-formats/coco")[0])) == sorted(expected)


def test_bccd_is_the_same_as_xml_and_as_a_table(data):
    assert sorted(rows(read(data / "bccd")[0])) == sorted(rows(read(data / "bccd/test.csv")[0]))
