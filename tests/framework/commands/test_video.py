import gc
import json
import tracemalloc

import av
import numpy as np
import pytest

import slidebox
from slidebox import iou
from toys import scene


def box_at(number):
    return 10 + number % 40, 20, 46 + number % 40, 56


def write_video(path, count, size=(112, 96), codec="h264", pixel_format="yuv420p", **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(codec, 10)
        (stream.cctx.width, stream.cctx.height), stream.cctx.pix_fmt = size, pixel_format
        for number in range(count):
            pixels = scene(100, [box_at(number)], size).image
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "gray")))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize(
    ("name", "settings"),
    [("a b.MP4", {}), ("odd.mkv", {"size": (113, 97), "codec": "ffv1", "pixel_format": "gray"})],
)
def test_each_frame_is_searched_and_drawn(cli, model, tmp_path, name, settings):
    (tmp_path / "in").mkdir()
    video = write_video(tmp_path / "in" / name, 12, **settings)
    for _ in range(2):  # our own drawing may be replaced
        status, out, _ = cli(
            "detect", model, video.parent, "--format", "jsonl", "--draw", tmp_path / "out"
        )
    lines = [json.loads(line) for line in out.splitlines()]
    assert status == 0 and [line["source"] for line in lines] == [f"{video}#{n}" for n in range(12)]
    for number, line in enumerate(lines):
        assert (
            iou(np.array([line["detections"][0]["box"]]), np.array([box_at(number)], float)) > 0.7
        )
    with av.open(tmp_path / "out" / f"{video.stem}.mp4") as drawn:
        frames = list(drawn.decode(video=0))
    assert [frame.time for frame in frames] == pytest.approx(np.arange(12) / 10)
    red, green, _ = frames[5].to_ndarray(format="rgb24").astype(int).transpose(2, 0, 1)
    assert (green - red).max() > 60  # the box, in a grey video


def test_memory_does_not_grow_with_the_frames(detector, tmp_path):
    def peak(count):
        video = write_video(tmp_path / f"{count}.mp4", count)
        tracemalloc.start()
        results = slidebox.detect(detector, video, min_size=36, max_size=36, jobs=1)
        for done, _ in enumerate(results, 1):
            if done % 20 == 0:  # Python keeps thousands of freed tuples until a full collection
                gc.collect()
        assert done == count
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    peak(2)
    assert peak(200) < 1.2 * peak(20)


def test_a_broken_video_is_named_and_leaves_no_drawing(cli, model, tmp_path):
    whole = write_video(tmp_path / "whole.mp4", 40, movflags="faststart").read_bytes()
    (tmp_path / "cut.mp4").write_bytes(whole[: -len(whole) // 4])
    (tmp_path / "empty.avi").touch()
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile whole.mp4\n")
    status, out, errors = cli("detect", model, tmp_path, "--draw", tmp_path / "out")
    assert status == 1 and "whole.mp4#39" in out and "list.mp4#" not in out
    assert all(name in errors for name in ("cut.mp4", "empty.avi", "list.mp4"))
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        ".slidebox-written",
        "whole.mp4",
    }
