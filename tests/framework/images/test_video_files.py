import struct
from fractions import Fraction

import av
import numpy as np
import pytest

from slidebox import SlideboxError
from slidebox.images.video import read_frames
from toys import photo

PICTURE = photo(176, 144)
CODECS = {"a.mkv": "h264", "a.webm": "libvpx", "a.avi": "mpeg4", "a.mp4": "h264"}
CODECS |= {"a.flv": "flv", "a.wmv": "wmv2", "a.ts": "h264", "a.m2ts": "h264", "a.3gp": "h263"}
CODECS |= {"a.mpg": "mpeg2video"}


def write(path, count=20, aspect=None, title=None, **options):
    with av.open(path, "w", options=options) as container:
        stream = container.add_stream(CODECS[path.name], 10, options={"g": "5"})
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 176, 144, "yuv420p"
        if aspect:
            stream.cctx.sample_aspect_ratio = aspect
        if title:
            container.metadata["title"] = stream.metadata["title"] = title
        for number in range(count):
            frame = av.VideoFrame.from_ndarray(np.roll(PICTURE, 3 * number, axis=0))
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def patch(path, marker, offset, new):
    content = bytearray(path.read_bytes())
    at = content.rindex(marker) + offset
    content[at : at + len(new)] = new
    path.write_bytes(content)


@pytest.mark.parametrize("name", CODECS)
def test_whole_videos(name, tmp_path):
    assert len(list(read_frames(write(tmp_path / name)))) == 20


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in ("a.mkv", "a.webm", "a.avi", "a.flv", "a.wmv")),
        ("a.webm", {"live": "1"}),
        ("a.mp4", {"movflags": "faststart"}),
        ("a.mp4", {"movflags": "frag_keyframe+empty_moov"}),
    ],
)
def test_a_video_that_is_cut_short_is_an_error(name, options, tmp_path):
    path = write(tmp_path / name, **options)
    assert len(list(read_frames(path))) == 20
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(SlideboxError, match=name):
        list(read_frames(path))


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts"])
@pytest.mark.parametrize("lost", [1, 100, 2000])
def test_so_is_a_transport_stream_that_ends_inside_a_packet(name, lost, tmp_path):
    path = write(tmp_path / name)
    path.write_bytes(path.read_bytes()[:-lost])
    with pytest.raises(SlideboxError, match=name):
        list(read_frames(path))


def test_an_edit_list_is_no_damage(tmp_path):
    path = write(tmp_path / "a.mp4", 40)
    patch(path, b"elst", 12, struct.pack(">I", 1000))  # milliseconds
    assert len(list(read_frames(path))) == 10


@pytest.mark.parametrize(("aspect", "width"), [(Fraction(2), 352), (Fraction(1, 2), 88)])
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_pixels_become_square(name, aspect, width, tmp_path):
    (frame,) = read_frames(write(tmp_path / name, 1, aspect))
    assert frame.pixels.shape == (144, width, 3)


@pytest.mark.parametrize("turns", range(4))
@pytest.mark.parametrize("mirror", [False, True])
def test_the_display_matrix(turns, mirror, tmp_path):
    (stored,) = read_frames(path := write(tmp_path / "a.mp4", 1))
    # Rows of (x, y) times the matrix, with y down: a clockwise turn takes right to down.
    matrix = np.linalg.matrix_power([[0, 1], [-1, 0]], turns) * (-1 if mirror else 1, 1)
    (a, b), (c, d) = (matrix << 16).tolist()
    patch(path, b"tkhd", 44, struct.pack(">5i", a, b, 0, c, d))
    (shown,) = read_frames(path)
    expected = np.rot90(stored.pixels, -turns)
    np.testing.assert_array_equal(shown.pixels, np.fliplr(expected) if mirror else expected)


def test_a_latin_1_tag(tmp_path):
    path = write(tmp_path / "a.avi", title="cafe")
    path.write_bytes(path.read_bytes().replace(b"cafe", b"caf\xe9"))
    assert len(list(read_frames(path))) == 20


@pytest.mark.parametrize(("layout", "darkest"), [("gray16le", 29500), ("gray12le", 3000)])
def test_deep_grey_keeps_its_values(layout, darkest, tmp_path):
    counts = darkest + PICTURE[:, :171, 0].astype(np.uint16)
    with av.open(path := tmp_path / "a.mkv", "w") as container:
        stream = container.add_stream("ffv1", 10)
        stream.cctx.width, stream.cctx.height, stream.cctx.pix_fmt = 171, 144, layout
        (plane,) = (frame := av.VideoFrame(171, 144, layout)).planes
        plane.update(np.pad(counts, [(0, 0), (0, plane.line_size // 2 - 171)]).tobytes())
        container.mux([*stream.encode(frame), *stream.encode()])
    (frame,) = read_frames(path)
    np.testing.assert_array_equal(frame.pixels, counts)
