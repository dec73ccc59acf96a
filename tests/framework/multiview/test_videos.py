import csv
import io
import tracemalloc

import av
import numpy as np
import pytest

import slidebox
from rigs import frames_of, ring, standing, write_video
from slidebox import SlideboxError
from slidebox.multiview.footage import spread_instants
from slidebox.multiview.videos import video_instants


def clock(path, rate, start, end):
    """Its grey is 20 levels for each second of the true time."""
    times = np.arange(round(start * rate), round(end * rate)) / rate
    return write_video(path, (np.full((16, 16), round(20 * t), np.uint8) for t in times), rate)


@pytest.mark.parametrize("rates", [(10, 10, 10), (30, 5, 25), (10, 24, 12)])
def test_frames_are_matched_by_time(tmp_path, rates, caplog):
    spans = (1, 9), (0, 6), (2, 10)
    names = "a.mp4", "b.mkv", "c.ts"
    videos = [clock(tmp_path / n, r, *span) for n, r, span in zip(names, rates, spans, strict=True)]
    instants = list(video_instants(videos, [3 - start for start, _ in spans]))
    times = np.array([[frame.mean() / 20 for frame in each.frames] for each in instants])
    assert np.ptp(times, axis=1).max() < 0.16  # a grey level or two, and half a frame
    assert len(instants) == pytest.approx(4 * min(rates), abs=1)
    assert [each.seconds + 1 for each in instants] == pytest.approx(times[:, 0], abs=0.1)
    assert [each.frame / rates[0] for each in instants] == pytest.approx(
        [i.seconds for i in instants]
    )
    assert "ends with" in caplog.text and "b.mkv" in caplog.text
    with pytest.raises(SlideboxError, match="share no time"):
        list(video_instants(videos, [0, 0, 60]))


def test_footage_is_sampled_from_end_to_end(tmp_path):
    videos = [clock(tmp_path / f"{name}.mp4", 10, 0, 12) for name in "ab"]
    with spread_instants(videos, 2, None, 8) as instants:
        times = [slidebox.images.read_image(first).mean() / 20 for first, _ in instants]
        assert len(list(instants[0][0].parent.iterdir())) == 2 * len(times)
    assert 4 <= len(times) <= 8 and times[0] < 1 and times[-1] > 9 and np.diff(times).min() > 1
    assert not instants[0][0].exists()


@pytest.fixture(scope="module")
def lifted(detector):
    return slidebox.lift(detector, ring(2), [-2, -2, 0, 2, 2, 1], [1, 1, 1])


def walk(folder, count, late=0):
    """A target crosses the floor at 2 m/s. The second camera starts so many frames late."""
    folder.mkdir()
    instants = [frames_of(ring(2), standing([n % 12 / 5 - 1, 0])) for n in range(count)]
    write_video(folder / "C1.mp4", [first for first, _ in instants])
    write_video(folder / "C2.mp4", [second for _, second in instants[late:]])
    return folder


def test_videos_give_a_table_and_a_drawing(lifted, cli, tmp_path):
    lifted.save(model := tmp_path / "model")
    common = "detect", model, walk(tmp_path / "in", 10, late=4), "--offsets", "0.4,0"
    status, out, _ = cli(*common, "--format", "csv", "--draw", tmp_path / "out")
    rows = list(csv.DictReader(io.StringIO(out)))
    assert status == 0 and [int(row["frame"]) for row in rows] == list(range(4, 10))
    table = np.array([[float(row[key]) for key in ("seconds", "x", "y", "z")] for row in rows])
    assert table[:, 1:] == pytest.approx(table[:, :1] * (2, 0, 0) + (-1, 0, 0.5), abs=0.26)
    with av.open(tmp_path / "out/views.mp4") as drawn:
        assert len(list(drawn.decode(video=0))) == 6
    head, first, *_ = (line.split() for line in cli(*common)[1].splitlines())
    assert head[:3] == ["frame", "seconds", "x"] and first[:2] == ["4", "0.400"]


def test_mistakes_are_named(lifted, tmp_path):
    first, second = sorted(walk(tmp_path / "in", 2).iterdir())
    for inputs, offsets, message in [
        ([first], None, "a video from each"),
        ([first, "a.png"], None, "a video from each"),
        ([first, second], [1], "each of the 2 videos"),
        (["a.png", "b.png"], [0, 0], "Offsets are for"),
    ]:
        with pytest.raises(SlideboxError, match=message):
            slidebox.detect(lifted, inputs, offsets=offsets)
    second.write_text("not a video")
    (failure,) = slidebox.detect(lifted, [first, second])
    assert "C2.mp4" in failure.error


def test_memory_does_not_grow_with_the_length(lifted, tmp_path):
    peaks = []
    for run, count in enumerate((2, 5, 50)):  # the first fills the caches
        folder = walk(tmp_path / str(run), count)
        tracemalloc.start()
        assert sum(1 for _ in slidebox.detect(lifted, folder, jobs=1)) == count
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < 1.2 * peaks[1]
