import cv2
import numpy as np
import pytest
from attrs import evolve

from slidebox import boxes_around
from slidebox.multiview import Camera, facing, outlines, triangulate

MATRIX = np.array([[800.0, 0, 320], [0, 780, 250], [0, 0, 1]])
RVEC, TVEC = np.array([0.3, -0.2, 0.1]), np.array([0.2, -0.1, 5.0])
PLAIN = Camera(matrix=MATRIX, rotation=cv2.Rodrigues(RVEC)[0], translation=TVEC, size=(640, 480))
POINTS = np.random.default_rng(0).uniform(-1, 1, (50, 3))
LENS = (-0.3, 0.1, 0.002, -0.001, 0.02, 0.01, 0.03, -0.01)


@pytest.mark.parametrize("terms", [4, 5, 8])
def test_projection_equals_opencv(terms):
    theirs = cv2.projectPoints(POINTS, RVEC, TVEC, MATRIX, np.array(LENS[:terms]))[0][:, 0]
    assert evolve(PLAIN, distortion=LENS[:terms]).project(POINTS) == pytest.approx(theirs)


@pytest.mark.parametrize("lens", [{}, {"distortion": LENS}, {"kappa": 0.3}, {"kappa": -0.2}])
def test_triangulation_round_trip(lens):
    first = evolve(PLAIN, **lens)
    cameras = [first, evolve(first, translation=(1.5, 0, 6)), evolve(first, translation=(0, 1, 6))]
    pixels = np.stack([camera.project(POINTS) for camera in cameras], axis=1)
    pixels[::2, 2] = pixels[0, 1] = np.nan
    points, misses = triangulate(cameras, pixels)
    assert np.isnan(points[0]).all()
    assert points[1:] == pytest.approx(POINTS[1:], abs=1e-6)
    assert misses[1:].max() < 1e-6


def test_a_fisheye_sees_nearly_to_the_side_and_its_rays_lead_back():
    lens, zero = np.array([0.08, -0.03, 0.01, -0.002]), np.zeros(3)
    camera = evolve(PLAIN, rotation=np.eye(3), translation=zero, distortion=lens, fisheye=True)
    angles = np.radians([0, 10, 45, 80, 89])
    rays = np.column_stack([0.6 * np.sin(angles), -0.8 * np.sin(angles), np.cos(angles)])
    theirs = cv2.fisheye.projectPoints(rays[None], zero, zero, MATRIX, lens)[0][0]
    assert camera.project(rays) == pytest.approx(theirs)
    assert camera.rays(theirs) == pytest.approx(rays, abs=1e-9)
    assert np.isnan(camera.project(-rays)).all()
    assert np.isnan(evolve(camera, distortion=(-0.3,)).project(rays[3:])).all()


def test_a_3x4_matrix_of_any_scale_and_sign():
    projection = MATRIX @ np.column_stack([PLAIN.rotation, TVEC])
    camera = Camera.from_projection(-0.01 * projection)
    assert camera.project(POINTS) == pytest.approx(PLAIN.project(POINTS))


def test_smaller_frames():
    assert PLAIN.resized((320, 240)).project(POINTS) == pytest.approx(PLAIN.project(POINTS) / 2)


def test_nothing_is_seen_behind_or_where_the_lens_folds_back():
    camera = Camera(matrix=MATRIX, rotation=np.eye(3), translation=(0, 0, 0), distortion=(-0.3,))
    assert np.isnan(camera.project(np.array([[0, 0, -1], [1.8, 0, 1]]))).all()


def test_an_outline_is_the_box_round_the_projected_sphere():
    directions = np.random.default_rng(0).normal(size=(50_000, 3))
    pixels = PLAIN.project(
        POINTS[0] + 0.4 * directions / np.linalg.norm(directions, axis=1)[:, None]
    )
    (outline,) = outlines(PLAIN, boxes_around(POINTS[:1], np.full(3, 0.8)))
    assert outline == pytest.approx([*pixels.min(axis=0), *pixels.max(axis=0)], abs=0.7)


def test_facing():
    camera = Camera(matrix=MATRIX, rotation=np.eye(3), translation=(0, -5, 0))
    boxes = boxes_around(np.zeros((3, 3)), np.ones(3))
    cosines = facing([camera], boxes, np.radians([90, 270, 0]))
    assert cosines[:, 0] == pytest.approx([1, -1, 0])
