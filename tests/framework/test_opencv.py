"""The classes give what OpenCV 4's give, in the same types."""

import subprocess
import sys

import cv2
import numpy as np
import pytest
import skimage.data

from cascades import FACES
from slidebox import SlideboxError
from slidebox.opencv import CascadeClassifier, HOGDescriptor

BGR = cv2.resize(skimage.data.astronaut()[..., ::-1], (230, 251))
GREY = cv2.cvtColor(BGR, cv2.COLOR_BGR2GRAY)
PEOPLE = cv2.HOGDescriptor.getDefaultPeopleDetector()
SMALL = (32, 48), (16, 16), (8, 8), (8, 8), 6

# OpenCV's HOG appends a level's boxes and its scores under separate locks. On several threads it
# can pair them wrongly, and is then no reference.
cv2.setNumThreads(1)


def require_same(ours, theirs, tolerance=0.01):
    """Apart from their order."""
    assert [(a.dtype, a.shape) for a in ours] == [(a.dtype, a.shape) for a in theirs]
    tables = [sorted(np.column_stack(each).tolist()) for each in (ours, theirs)]
    np.testing.assert_allclose(*tables, atol=tolerance)


@pytest.fixture(scope="module")
def cascades():
    return CascadeClassifier(FACES, threads=2), cv2.CascadeClassifier(str(FACES))


@pytest.fixture(scope="module")
def hogs():
    pair = HOGDescriptor(), cv2.HOGDescriptor()
    for each in pair:
        each.setSVMDetector(PEOPLE)
    return pair


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"scaleFactor": 1.05, "minNeighbors": 1, "flags": cv2.CASCADE_SCALE_IMAGE},
        {"minNeighbors": 0, "minSize": (40, 30), "maxSize": (52, 70)},
        {"minNeighbors": 0, "minSize": (44, 44), "maxSize": (44, 44)},
    ],
)
def test_a_cascades_three_calls(cascades, options):
    require_same(*([each.detectMultiScale(GREY, **options)] for each in cascades))
    require_same(*(each.detectMultiScale2(GREY, **options) for each in cascades))
    options = options | {"outputRejectLevels": True}
    ours, theirs = (each.detectMultiScale3(GREY, **options) for each in cascades)
    if options.get("minNeighbors") == 0:
        ours, theirs = ours[::2], theirs[::2]
    require_same(ours, theirs)


def test_a_cascade_reads_bgr_and_gives_an_empty_tuple_for_nothing(cascades):
    blue = BGR.copy()
    blue[..., 0] = np.random.default_rng(0).integers(0, 256, GREY.shape)
    for image in (blue, cv2.cvtColor(BGR, cv2.COLOR_BGR2BGRA), GREY[..., None]):
        require_same(*([each.detectMultiScale(image)] for each in cascades), tolerance=1)
    for image in (0 * GREY, GREY[:5]):
        assert (
            cascades[0].detectMultiScale2(image) == cascades[1].detectMultiScale2(image) == ((), ())
        )


def test_a_missing_cascade_is_empty(cascades):
    missing = CascadeClassifier("missing.xml")
    assert missing.empty() and CascadeClassifier().empty() and not cascades[0].empty()
    with pytest.raises(SlideboxError, match=r"no file missing\.xml"):
        missing.detectMultiScale(GREY)
    assert missing.load(FACES) and missing.getOriginalWindowSize() == (24, 24)


@pytest.mark.parametrize("settings", [(), SMALL, (*SMALL, 1, 3.0, 0, 0.2, True, 64, True)])
@pytest.mark.parametrize(
    "options", [(), ((12, 12), (3, 9)), ((8, 8), (8, 8), [(5, 3), (-8, 2), (0, 0)])]
)
def test_compute(settings, options):
    ours, theirs = HOGDescriptor(*settings), cv2.HOGDescriptor(*settings)
    assert ours.getDescriptorSize() == theirs.getDescriptorSize()
    assert (ours.winSize, ours.gammaCorrection) == (theirs.winSize, theirs.gammaCorrection)
    got, wanted = (each.compute(BGR[:150, :90].copy(), *options) for each in (ours, theirs))
    assert got.dtype == wanted.dtype
    np.testing.assert_allclose(got, wanted, atol=0.005)


@pytest.mark.parametrize("options", [(), ((4, 4), (8, 8)), ((8, 8), (0, 0), [(5, 3), (90, 2)])])
def test_detect(hogs, options):
    require_same(*(each.detect(BGR, -99, *options) for each in hogs))


@pytest.mark.parametrize(
    "options",
    [
        {"hitThreshold": -1.0},
        {"hitThreshold": -1.0, "winStride": (4, 4), "padding": (16, 16), "scale": 1.2},
        {"hitThreshold": -99, "padding": (8, 8), "groupThreshold": 0, "scale": 1.3},
    ],
)
def test_hog_at_every_scale(hogs, options):
    require_same(*(each.detectMultiScale(BGR, **options) for each in hogs), tolerance=0.02)


def test_hog_files_go_both_ways(hogs, tmp_path):
    hogs[1].save(str(tmp_path / "theirs.yml"))
    loaded = HOGDescriptor(tmp_path / "theirs.yml")
    assert loaded.winSize == (64, 128) and np.array_equal(loaded.svmDetector, PEOPLE)
    loaded.save(tmp_path / "ours.xml")
    again = cv2.HOGDescriptor(str(tmp_path / "ours.xml"))
    require_same(loaded.detect(BGR, -99), again.detect(BGR, -99))
    assert loaded.detectMultiScale(0 * BGR) == ((), ()) and not loaded.load("missing.yml")


def test_what_cannot_be_honoured_is_refused(cascades, hogs):
    cascade, hog = cascades[0], hogs[0]
    for cause, call in {
        "flags=4": lambda: cascade.detectMultiScale(GREY, flags=cv2.CASCADE_FIND_BIGGEST_OBJECT),
        "at least": lambda: cascade.detectMultiScale(GREY, 1.0),
        "8-bit": lambda: cascade.detectMultiScale(GREY / 255),
        "NoneType": lambda: cascade.detectMultiScale(None),
        "outputRejectLevels": lambda: cascade.detectMultiScale3(GREY),
        "useMeanshiftGrouping": lambda: hog.detectMultiScale(BGR, useMeanshiftGrouping=True),
        "same in x and y": lambda: hog.detect(BGR, winStride=(4, 8)),
        "not within": lambda: hog.compute(BGR, locations=[(200, 0)]),
        "3780 weights": lambda: hog.setSVMDetector(PEOPLE[:99]),
        "np.save.*'person'": HOGDescriptor.getDefaultPeopleDetector,
        "call setSVMDetector": lambda: HOGDescriptor().detect(BGR),
        "must be square": lambda: HOGDescriptor((64, 64), (16, 32), (8, 8), (8, 8), 9),
        "each of these once": lambda: HOGDescriptor(bins=9),
    }.items():
        with pytest.raises(SlideboxError, match=cause):
            call()
    with pytest.raises(AttributeError, match="read-only"):
        hog.nbins = 6


def test_opencv_is_not_needed():
    code = (
        "import sys; sys.modules['cv2'] = None; from slidebox.opencv import *; "
        f"HOGDescriptor(); assert not CascadeClassifier({str(FACES)!r}).empty()"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
