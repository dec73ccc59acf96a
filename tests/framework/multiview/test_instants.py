import pytest

from slidebox.multiview.instants import list_instants


@pytest.mark.parametrize("names", [["C1", "C2", "C10"], ["centre", "left", "right"]])
def test_camera_folders_are_in_the_order_of_their_names(tmp_path, names):
    """As the files of a calibration are, or each view would get another's camera."""
    frames = tuple(tmp_path / name / "0.png" for name in names)
    for frame in frames:
        frame.parent.mkdir()
        frame.touch()
    assert list_instants([tmp_path], 3) == [frames]
