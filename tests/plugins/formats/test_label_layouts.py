"""Sets as their tools lay them out, with the traps that each tool sets."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image, ImageOps

import slidebox
from slidebox import SlideboxError
from slidebox_plugins.formats.instants import Frames

BOX = [10, 20, 50, 60]


@pytest.fixture
def make(tmp_path):
    def make(files, *images):
        for name in (*files, *images):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        for name in images:
            Image.new("L", (200, 100)).save(tmp_path / name)

    return make


@pytest.fixture
def read(tmp_path):
    def read(path=".", split=None):
        """Each image's boxes, as a class and corners, and the problems."""
        problems, path = [], tmp_path / path
        found = {
            sample.name.removeprefix(str(tmp_path))[1:].replace("\\", "/"): [
                [label, *box]
                for label, box in zip(sample.labels.tolist(), sample.boxes.tolist(), strict=True)
            ]
            for sample in slidebox.data.recognise(path).read(path, split, problems)
        }
        return found, "\n".join(problems)

    return read


def voc(image="", label="cat", folder=""):
    return (
        f"<annotation><folder>{folder}</folder><filename>{image}</filename><object>"
        f"<name>{label}</name><bndbox><xmin>10</xmin><ymin>20</ymin><xmax>50</xmax>"
        "<ymax>60</ymax></bndbox></object></annotation>"
    )


def coco(label="cat", **annotation):
    return {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "annotations": [
            {"image_id": 1, "category_id": 1, **(annotation or {"bbox": [10, 20, 40, 40]})}
        ],
        "categories": [{"id": 1, "name": label}],
    }


def table(*rows):
    return "\n".join(["file,label,x1,y1,x2,y2", *(f"{row},10,20,50,60" for row in rows)])


CAT, DOG = [["cat", *BOX]], [["dog", *BOX]]
ROW = "0 .15 .4 .2 .4"


@pytest.mark.parametrize(
    "files",
    [
        {"all.csv": table("cam1/1.jpg,cat", "cam2/1.jpg,dog")},
        {"cam1/boxes.csv": table("1.jpg,cat"), "cam2/boxes.csv": table("1.jpg,dog")},
        {"cam1/1.xml": voc(), "cam2/1.xml": voc(label="dog")},
        {"xml/cam1/1.xml": voc("1.jpg"), "xml/cam2/1.xml": voc("1.jpg", "dog")},
        {"cam1/labels/1.txt": ROW, "cam2/labels/1.txt": f"1{ROW[1:]}", "x.names": "cat\ndog"},
    ],
)
def test_a_missing_image_is_listed_and_not_taken_from_another_folder(files, make, read):
    make(files, "cam1/1.jpg")
    found, problems = read()
    assert found == {"cam1/1.jpg": CAT} and "no image" in problems and "cam2" in problems
    make({}, "cam2/1.jpg")
    assert read() == ({"cam1/1.jpg": CAT, "cam2/1.jpg": DOG}, "")


def test_parallel_trees_may_have_any_names(make, read):
    make({"1/xml/a.xml": voc(), "2/xml/a.xml": voc(label="dog")}, "1/rgb/a.png", "2/rgb/a.png")
    assert read() == ({"1/rgb/a.png": CAT, "2/rgb/a.png": DOG}, "")


def test_a_voc_root_with_masks_and_lists_for_one_class(make, read):
    labels = {f"Annotations/{n}.xml": voc(f"{n}.jpg" if n != "b" else "") for n in "abc"}
    images = [f"SegmentationClass/{n}.png" for n in "abc"] + ["JPEGImages/a.png"]
    images += ["JPEGImages/a.jpg", "JPEGImages/b.jpg"]
    make(labels | {"ImageSets/Main/cat_test.txt": "a  1\nb -1\n"}, *images)
    expected = {"JPEGImages/a.jpg": CAT, "JPEGImages/b.jpg": CAT}
    found, problems = read()
    assert found == expected and "c.xml" in problems
    assert read(split="cat_test") == read(split="test") == (expected, "")


def test_each_year_of_voc_has_its_own_lists(make, read):
    for year, listed in (("2007", "a"), ("2012", "b")):
        files = {f"{year}/Annotations/{name}.xml": voc() for name in "ab"}
        images = [f"{year}/JPEGImages/{name}.jpg" for name in "ab"]
        make(files | {f"{year}/ImageSets/Main/val.txt": listed}, *images)
    assert list(read(split="val")[0]) == ["2007/JPEGImages/a.jpg", "2012/JPEGImages/b.jpg"]


def test_the_stated_image_decides_unless_the_statements_are_stale(make, read):
    make({"a.xml": voc("b.png"), "b.xml": voc("a.png", "dog")}, "a.png", "b.png")
    assert read()[0] == {"b.png": CAT, "a.png": DOG}
    make({"a.xml": voc("a.png")})  # b.xml began as its copy
    assert read()[0] == {"a.png": CAT, "b.png": DOG}


def test_vocs_folder_tells_equal_names_apart(make, read):
    files = {"xml/p.xml": voc("1.png", "cat", "cam1"), "xml/q.xml": voc("1.png", "dog", "cam2")}
    make(files, "cam1/1.png", "cam2/1.png")
    assert read() == ({"cam1/1.png": CAT, "cam2/1.png": DOG}, "")


@pytest.mark.parametrize("path", [".", "annotations"])
def test_cocos_own_layout(path, make, read):
    files = {
        "captions_val2017": coco(caption="A cat."),
        "image_info_test2017": {"images": [{"id": 1, "file_name": "a.jpg"}]},
        "instances_train2017": coco("dog"),
        "instances_val2017": coco(),
        "person_keypoints_val2017": coco("person"),
    }
    files = {f"annotations/{name}.json": text for name, text in files.items()}
    make(files, "train2017/a.jpg", "val2017/a.jpg")
    assert read(path, "val") == read(path, "val2017") == ({"val2017/a.jpg": CAT}, "")
    assert read(path) == ({"train2017/a.jpg": DOG, "val2017/a.jpg": CAT}, "")
    assert read("annotations/captions_val2017.json")[0] == {}


@pytest.mark.parametrize(
    "stated",
    [
        "path: cats\ntrain: images/train",
        "path: ../sets/cats\ntrain: [images/train]",
        "path: /home/me/sets/cats\ntrain: images/train",
        "train: cats/images/train",
    ],
)
def test_a_yaml_file_reads_only_its_own_set(stated, make, read):
    files = {f"sets/{name}/labels/train/a.txt": ROW for name in ("cats", "cars")}
    images = [f"sets/{name}/images/train/a.png" for name in ("cats", "cars")]
    make(files | {"sets/cats.yaml": f"{stated}\nnames: [cat]"}, *images)
    for path in ("sets/cats.yaml", "sets", "sets/cats"):
        assert read(path) == read(path, "train") == ({images[0]: CAT}, "")
    assert read("sets/cars")[0] == {images[1]: [["0", *BOX]]}


def test_a_yaml_file_whose_set_is_missing_reads_no_other(make, read):
    text = "path: cats\ntrain: images\nnames: [cat]"
    make({"cats.yaml": text, "cars/labels/a.txt": ROW}, "cars/images/a.png")
    with pytest.raises(SlideboxError, match="'cats', which is not there"):
        read("cats.yaml")


def test_a_yolo_split_may_be_a_list(make, read):
    files = {"data.yaml": "val: some.txt\nnames: [cat]", "some.txt": "./images/b.png"}
    make(files | {"labels/a.txt": ROW, "labels/b.txt": ROW}, "images/a.png", "images/b.png")
    assert read("data.yaml", "val") == ({"images/b.png": CAT}, "")


@pytest.mark.parametrize(
    ("row", "setting", "box"),
    [
        ("0 .4 .3 .6 .3 .6 .7 .4 .7 .91", "", [80, 30, 120, 70]),
        ("0 .4 .3 .6 .3 .6 .7 .4 .7 .91 7", "", [80, 30, 120, 70]),
        ("0 .5 .5 .6 .5 .6 .6 .5 .6", "", [100, 50, 120, 60]),
        (f"{ROW} .91", "", BOX),
        (f"{ROW} .91 7", "", BOX),
        (f"{ROW} .1 .3 2 .2 .5 1", "", BOX),
        (f"{ROW} .1 .3 1 0 0 0 .2 .5 1", "", BOX),
        (f"{ROW} .1 .3 .2 .5 .1 .5", "kpt_shape: [3, 2]", BOX),
        (f"{ROW} .1 .3 .2 .5 .1 .5", "task: segment", [20, 30, 40, 50]),
        (f"{ROW} .1 .3 .2 .5 .1 .5", "", None),
    ],
)
def test_what_follows_a_yolo_class(row, setting, box, make, read):
    make({"a.txt": row, "data.yaml": f"names: [cat]\n{setting}"}, "a.png")
    found, problems = read()
    assert found.get("a.png", []) == ([["cat", *box]] if box else [])
    assert ("key points" in problems) == (box is None)


def test_yolo_names_in_any_names_file(make, read):
    make({"a.txt": ROW, "aerial.names": "cat\n"}, "a.png")
    assert read()[0] == {"a.png": CAT}
    make({"coco.names": "person\n"})
    with pytest.raises(SlideboxError, match=r"aerial\.names or .*coco\.names"):
        read()


@pytest.mark.parametrize(
    "text",
    [
        "filename,width,height,class,x,y,box_w,box_h\na.png,200,100,cat,10,20,40,40",
        "filename,width,height,class,x,y,face_width,face_height\na.png,200,100,cat,10,20,40,40",
        "filename,width,height,class,x,y,width,height\na.png,200,100,cat,10,20,40,40",
        "filename,img_w,img_h,class,box_x,box_y,width,height\na.png,200,100,cat,10,20,40,40",
        "filename,class,x1,y1,x2,y2,width,height\na.png,cat,10,20,50,60,40,40",
    ],
)
def test_a_table_tells_the_boxs_size_from_the_images(text, make, read):
    make({"t.csv": text}, "a.png")
    assert read() == ({"a.png": CAT}, "")


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("file,x1,y1,x2,y2,x3,y3,x4,y4\na.png,40,70,40,30,60,30,60,70", {}),
        ("file,cx,cy,w,h,angle\na.png,50,50,40,20,90", {"angle": "anticlockwise"}),
        ("file,x1,y1,x2,y2,rotation\na.png,30,40,70,60,-90", {"angle": "clockwise"}),
        (
            "img;cx;cy;w;h;theta\na.png;50;50;40;20;-1,5708",
            {"angle": "clockwise", "radians": True},
        ),
    ],
)
def test_a_table_of_turned_boxes(text, options, make, tmp_path):
    make({"t.csv": text}, "a.png")
    reader, problems = slidebox.structure({"name": "csv", **options}, slidebox.DataFormat), []
    (sample,) = reader.read(tmp_path / "t.csv", None, problems)
    assert sample.turned[0] == pytest.approx([30, 40, 70, 60, 90], abs=0.01) and not problems
    assert sample.boxes[0] == pytest.approx([40, 30, 60, 70], abs=0.01)


@pytest.mark.parametrize("angle", ["0.0", "30"])
def test_angles_of_no_stated_direction_are_named(angle, make, read):
    make({"t.csv": f"file,label,x1,y1,x2,y2,angle\na.png,cat,10,20,50,60,{angle}"}, "a.png")
    found, problems = read()
    assert found == {"a.png": CAT} and ("read upright" in problems) == (angle == "30")


def test_a_table_for_images_of_another_size_is_named(make, read):
    make({"t.csv": "file,width,height,x1,y1,x2,y2\na.png,400,200,10,20,50,60"}, "a.png")
    assert "for 400x200 pixels" in read()[1]


@pytest.mark.parametrize("heading", ["cls", "animal"])
def test_one_blank_class_merges_no_others(heading, make, read):
    make({"t.csv": table("a,cat", "a,dog", "a,").replace("label", heading)}, "a.png")
    assert [row[0] for row in read()[0]["a.png"]] == ["cat", "dog", ""]


def test_two_annotators_in_label_studio_give_one_object(make, read):
    def record(x):
        region = {"x": x, "y": 20, "width": 20, "height": 40, "rectanglelabels": ["cat"]}
        return {"id": 1, "image": "/data/upload/1/0a1b2c3d-a.png", "label": [region]}

    make({"export.json": [record(6), record(5)]}, "a.png")
    found, problems = read()
    assert found == {"a.png": CAT} and "2 annotations" in problems


def test_labelme_shapes_of_one_label_and_group_are_one_object(make, read):
    shapes = [
        {"label": "eye", "group_id": 0, "shape_type": "point", "points": [[15, 25]]},
        {"label": "cat", "group_id": 0, "points": [[10, 20], [20, 20], [20, 30]]},
        {"label": "cat", "group_id": 0, "points": [[40, 50], [50, 50], [50, 60]]},
        {"label": "dog", "group_id": 0, "points": [[10, 20], [50, 20], [50, 60]]},
    ]
    make({"a.json": {"shapes": shapes}}, "a.png")
    assert read() == ({"a.png": CAT + DOG}, "")


def test_the_subsets_of_a_cvat_project(make, read, tmp_path):
    images = "".join(
        f'<image name="a.png" subset="{subset}">'
        f'<box label="{label}" xtl="10" ytl="20" xbr="50" ybr="60"/></image>'
        for subset, label in (("Train", "cat"), ("Test", "dog"))
    )
    make({"annotations.xml": f"<annotations>{images}</annotations>"}, "images/Train/a.png")
    assert read(split="test")[0] == {} and read()[0] == {"images/Train/a.png": CAT}
    make({}, "images/Test/a.png")
    assert slidebox.data.recognise(tmp_path).splits(tmp_path) == ["train", "test"]
    assert read(split="test") == ({"images/Test/a.png": DOG}, "")
    assert read() == ({"images/Train/a.png": CAT, "images/Test/a.png": DOG}, "")


@pytest.mark.parametrize("orientation", range(1, 9))
def test_imglab_boxes_are_on_the_stored_pixels(orientation, make, read, tmp_path):
    box = "<box left='10' top='20' width='40' height='40'/>"
    make({"set.xml": f"<dataset><images><image file='a.png'>{box}</image></images></dataset>"})
    (exif := Image.Exif())[0x0112] = orientation
    image = Image.new("L", (200, 100))
    image.paste(255, BOX)
    image.save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as saved:
        assert read()[0] == {"a.png": [["", *ImageOps.exif_transpose(saved).getbbox()]]}


def test_frames_are_paired_by_number(make, tmp_path):
    make({}, "C1/0000.png", "C1/0010.png")
    camera = SimpleNamespace(resized=lambda size: size)
    frames = Frames([tmp_path / "C1"], [camera])
    assert [frames.of(name)[0].name for name in ("00000", "00010")] == ["0000.png", "0010.png"]


def test_opencvs_lists(make, read):
    text = "pos/a b.png 2 10 20 40 40 0 0 9 9\npos/c.png 0\npos/d.png 2 1 1 9 9\n"
    make({"pos.txt": text, "bg.txt": "neg/e.png"}, "pos/a b.png", "pos/c.png", "neg/e.png")
    found, problems = read()
    assert found == {
        "neg/e.png": [],
        "pos/a b.png": [["", *BOX], ["", 0, 0, 9, 9]],
        "pos/c.png": [],
    }
    assert "line 3" in problems and len(read("pos.txt")[0]) == 2


def test_mots_sequences(make, read, tmp_path):
    text = "1,1,11,21,40,40,1,1,0.9\n1,2,101,21,40,40,0,7,1\n1,3,51,1,40,40,0,3,1\n"
    frames = [f"train/s{s}/img1/00000{frame}.jpg" for s in (1, 2) for frame in (1, 2)]
    make({"train/s1/gt/gt.txt": text, "train/s2/gt/gt.txt": "2,1,11,21,40,40,1,4.5,2.5,0"}, *frames)
    person = ["pedestrian", *BOX]
    boxes = [[person, ["pedestrian", 100, 20, 140, 60]], [], [], [person]]
    assert read(split="train") == (dict(zip(frames, boxes, strict=True)), "")
    first, _ = slidebox.read_labels(tmp_path / "train/s1/gt/gt.txt")
    assert first.difficult.tolist() == [False, True]
    make({"train/s1/gt/gt.txt": "1,1,10,20,40,40,1,2,1", "train/s1/gt/labels.txt": "dog\ncat"})
    assert read("train/s1")[0] == {frames[0]: CAT, frames[1]: []}


@pytest.mark.parametrize(
    "row", ["1;1;11,0;21;40;40\n;;;", "1\t1\t11\t21\t40\t40", '"1","1","1.1e+01","21","40","40"']
)
def test_mots_rows_as_a_spreadsheet_saves_them(row, make, read):
    make({"gt/gt.txt": row}, "img1/000001.jpg")
    assert read() == ({"img1/000001.jpg": [["pedestrian", *BOX]]}, "")


def test_widers_list(make, read, tmp_path):
    text = "0--A/a.jpg\n0\n0 0 0 0 0 0 0 0 0 0 \n0--A/b.jpg\n2\n"
    text += "10 20 40 40 0 0 0 0 0 0 \n60 20 9 9 2 0 0 1 0 0 \n"
    images = [f"WIDER_val/images/0--A/{name}.jpg" for name in "ab"]
    make({"wider_face_split/wider_face_val_bbx_gt.txt": text}, *images)
    boxes = [["face", *BOX], ["face", 60, 20, 69, 29]]
    assert read(split="val") == ({images[0]: [], images[1]: boxes}, "")
    assert slidebox.read_labels(tmp_path)[1].difficult.tolist() == [False, True]


def test_our_own_table_of_detections(make, read, tmp_path, monkeypatch):
    rows = (
        "'=a.png,'-cat,1.5,10,20,50,60\nstack.tif#1,cat,0.5,10,20,50,60\nstack.tif#2,cat,1,1,1,9,9"
    )
    make({"out/deep/found.csv": f"source,label,score,x1,y1,x2,y2\n{rows}"}, "=a.png")
    pages = [Image.new("L", (200, 100), grey) for grey in (50, 150)]
    pages[0].save(tmp_path / "stack.tif", save_all=True, append_images=pages[1:])
    monkeypatch.chdir(tmp_path)
    found, problems = read("out/deep/found.csv")
    assert found == {"=a.png": [["-cat", *BOX]], "stack.tif#1": CAT} and "frame 2" in problems
    assert np.array_equal(slidebox.read_labels("out/deep/found.csv")[1].image, pages[1])


def test_labelled_frames_of_a_video(make, tmp_path):
    av = pytest.importorskip("av")
    with av.open(tmp_path / "clip.mp4", "w") as video:
        stream = video.add_stream("h264", 25, width=64, height=64)
        for grey in (0, 100, 200):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((64, 64, 3), grey, "u1"))))
        video.mux(stream.encode())
    make({"found.csv": table("clip.mp4#2,cat", "clip.mp4#1,dog")})
    samples = slidebox.read_labels(tmp_path / "found.csv")
    assert [s.labels.tolist() for s in samples] == [["dog"], ["cat"]]
    assert [s.image.mean() for s in samples] == pytest.approx([100, 200], abs=3)
