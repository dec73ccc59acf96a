import numpy as np
import pytest
from PIL import Image, ImageOps

from slidebox import ImageIndex, Mark, Sample, SlideboxError, labelled_image
from slidebox.data.shapes import odd_boxes


def blank(path, size=(100, 60), **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.new("L", size).save(path, **options)
    return path


def test_an_image_is_found_by_a_loose_name_if_only_one_fits(tmp_path):
    first, second = blank(tmp_path / "train/a.png"), blank(tmp_path / "test/a.png")
    accented, index = blank(tmp_path / "cafe\u0301.JPG"), ImageIndex(tmp_path)
    assert index.find(r"C:\Users\me\train\A.jpg") == first
    assert index.find("../test/a.txt") == second
    assert index.find("missing.png", "caf\xe9.jpeg") == accented
    with pytest.raises(SlideboxError, match="could be"):
        index.find("a.png")


def test_each_bad_box_is_named_and_the_rest_are_kept(tmp_path):
    boxes = [(1, 2, 30, 40), (1, 2, 30, 40), (50, 40, 40, 20), (5, 5, 5, 9), (300, 0, 340, 20)]
    boxes += [(np.nan, 0, 9, 9), (0.1, 0.1, 0.5, 0.5)]
    problems = []
    sample = labelled_image(blank(tmp_path / "a.png"), map(Mark, boxes), "a.xml", problems)
    assert sample.boxes.tolist() == [[1, 2, 30, 40], [40, 20, 50, 40]]
    words = ["duplicate", "swapped", "empty", "outside", "not four numbers", "under a pixel"]
    for word, line in zip(words, problems, strict=True):
        assert word in line and line.startswith("a.xml")


@pytest.mark.parametrize("orientation", [5, 6, 7, 8])
def test_labels_fit_the_orientation_that_their_size_says(orientation, tmp_path):
    (exif := Image.Exif())[0x0112] = orientation
    image, path = Image.new("L", (100, 60)), tmp_path / "a.png"
    image.paste(255, box := (10, 5, 40, 25))
    image.save(path, exif=exif)
    with Image.open(path) as saved:
        upright = ImageOps.exif_transpose(saved).getbbox()
    for mark, size in ((box, (100, 60)), (upright, (60, 100))):
        assert labelled_image(path, [Mark(mark)], "", [], size).boxes.tolist() == [list(upright)]


def test_one_odd_shape_is_named_and_a_second_usual_shape_is_not():
    square, wide = [0, 0, 20, 20], [0, 0, 100, 20]
    assert len(odd_boxes([Sample("a", None, [square] * 9 + [wide])])) == 1
    assert not odd_boxes([Sample("a", None, [square] * 9 + [wide] * 4)])
