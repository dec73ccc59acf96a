"""The one rule that leads from a name to its image."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from slidebox import ImageIndex, Sample, SlideboxError
from slidebox.data import names
from slidebox.data.names import pair_sources

ROOT = Path("/nowhere/set").absolute()


def paired(files, stated):
    found = ImageIndex(ROOT, [ROOT / file for file in files]).find_all(stated)
    return [f.relative_to(ROOT).as_posix() if isinstance(f, Path) else None for f in found.values()]


@pytest.mark.parametrize(
    ("files", "stated", "expected"),
    [
        (["cam1/1.jpg"], ["cam1/1.jpg", "cam2/1.jpg"], ["cam1/1.jpg", None]),
        (["cam1/1.jpg"], ["cam2/1.jpg"], [None]),
        (["cam1/1.jpg"], ["D:\\x\\cam1\\1.png", "D:\\x\\cam2\\1.png"], ["cam1/1.jpg", None]),
        (["cam1/1.jpg", "cam1/2.jpg"], ["/x/cam1/1.jpg", "/x/cam2/2.jpg"], ["cam1/1.jpg", None]),
        (["one/left/1.jpg"], ["two/left/1.jpg"], [None]),
        (["1.jpg"], ["cam1/1.jpg", "cam2/1.jpg"], [None, None]),
        (["1.jpg", "cam2/2.jpg"], ["cam2/1.jpg"], [None]),
        (["images/b.jpg", "masks/a.png"], ["images/a.jpg"], [None]),
        (["a.jpg"], ["a.png", "a.jpg"], [None, "a.jpg"]),
        (["x/a.jpg", "x/a.png"], ["a.png", "a"], ["x/a.png", None]),
        (["x/a.jpg", "x/A.jpg"], ["A.jpg", "a.jpg"], ["x/A.jpg", "x/a.jpg"]),
        (["shot.jpg"], ["shot.001"], [None]),
        (["photos/a.jpg"], ["C:\\Users\\me\\Desktop\\a.jpg"], ["photos/a.jpg"]),
        (["train/images/a.jpg", "val/images/a.jpg"], ["../val/a.png"], ["val/images/a.jpg"]),
        (["0007.png", "0008.png"], ["00007", "8.jpg"], ["0007.png", None]),
    ],
)
def test_a_looser_match_never_contradicts_the_name(files, stated, expected):
    assert paired(files, stated) == expected


PATHS = st.sets(st.from_regex(r"[ab]/[cd]/[12]\.(png|jpg)", fullmatch=True), min_size=1)


@given(PATHS, PATHS)
def test_missing_images_take_no_others(present, missing):
    stated = sorted(present | missing)
    assert paired(present, stated) == [name if name in present else None for name in stated]


@pytest.mark.parametrize("folder", ["/old/{}", "gone{}"])
def test_work_is_linear_in_the_folders_that_share_a_name(folder, monkeypatch):
    ranked, rank = [], names._Lookup._rank
    monkeypatch.setattr(names._Lookup, "_rank", lambda *given: ranked.append(1) or rank(*given))
    files = [f"{number}/frame.png" for number in range(800)]
    found = paired(files, [f"{folder.format(number)}/frame.png" for number in range(800)])
    assert found == (files if "old" in folder else [None] * 800) and len(ranked) == 800


def test_sources_are_paired_with_samples_by_the_same_rule():
    samples = [Sample(f"set/cam{number}/1.jpg", None) for number in (1, 2)]
    assert pair_sources(["/x/cam2/1.jpg", "other.jpg", "cam1\\1.jpg"], samples, "f") == [2, 0]
    for sources in (["cam1/1.jpg"], ["cam1/1.jpg", "cam3/1.jpg"], ["1.jpg"]):
        with pytest.raises(SlideboxError, match="no line"):
            pair_sources(sources, samples, "f")
    with pytest.raises(SlideboxError, match="no line"):
        pair_sources(["cam2/1.jpg"], samples[:1], "f")
    with pytest.raises(SlideboxError, match="several lines"):
        pair_sources(["1.jpg", "1.jpg"], samples[:1], "f")
