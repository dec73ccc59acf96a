"""Generated rigs of cameras, with `toys` targets that face each of them."""

import av
import numpy as np
from attrs import evolve
from PIL import Image

from slidebox import boxes_around
from slidebox.boxes import centres
from slidebox.multiview import Camera, outlines
from toys import draw_target, scene


def looking_at(eye, aim, size=(240, 180), focal=1.0):
    forward = np.subtract(aim, eye)
    right = np.cross(forward, (0, 0, 1))
    rotation = np.array([right, np.cross(forward, right), forward], float)
    rotation /= np.linalg.norm(rotation, axis=1, keepdims=True)
    (width, height), pixels = size, focal * size[0]
    matrix = [[pixels, 0, width / 2], [0, pixels, height / 2], [0, 0, 1]]
    return Camera(matrix=matrix, rotation=rotation, translation=-rotation @ eye, size=size)


def ring(count=3, metre=1, size=(240, 180)):
    """Cameras 6 m from the origin and 2.5 m up."""
    angles = 0.3 + np.arange(count) * 2 * np.pi / max(count, 3)
    eyes = np.column_stack([6 * np.cos(angles), 6 * np.sin(angles), np.full(count, 2.5)])
    return tuple(looking_at(eye * metre, (0, 0, 0.5 * metre), size) for eye in eyes)


def standing(places, size=(1, 1, 1)):
    places = np.reshape(places, (-1, 2))
    return boxes_around(
        np.column_stack([places, np.full(len(places), size[2] / 2)]), np.array(size)
    )


def frames_of(cameras, boxes, seed=0):
    """Nearer targets hide farther ones."""
    frames = []
    for view, camera in enumerate(cameras):
        image = Image.fromarray(scene(1000 * seed + view, [], camera.size).image)
        order = np.argsort(-np.linalg.norm(centres(boxes) - camera.centre, axis=1))
        for shape in outlines(camera, boxes[order]):
            if np.isfinite(shape).all() and np.ptp(shape[::2]) > 6:
                draw_target(image, shape)
        frames.append(np.array(image))
    return frames


def rolled(camera, frame, degrees):
    """The camera and its frame, with the picture turned anticlockwise about its middle."""
    image = Image.fromarray(frame).rotate(degrees, Image.Resampling.BICUBIC, degrees % 90 == 0)
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turn, focal = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]]), camera.matrix[0][0]
    matrix = [[focal, 0, image.width / 2], [0, focal, image.height / 2], [0, 0, 1]]
    pose = {"rotation": turn @ camera.rotation, "translation": turn @ camera.translation}
    return evolve(camera, matrix=matrix, size=image.size, **pose), np.array(image)


def write_video(path, frames, rate=10):
    with av.open(path, "w") as container:
        stream = container.add_stream("h264", rate, options={"preset": "ultrafast", "crf": "12"})
        for frame in frames:
            if not stream.cctx.is_open:
                stream.cctx.height, stream.cctx.width = frame.shape[:2]
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "gray")))
        container.mux(stream.encode())
    return path
