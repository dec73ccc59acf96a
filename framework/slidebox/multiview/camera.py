"""One calibrated camera."""

from typing import Any

import numpy as np
from attrs import evolve, field, frozen
from numpy.polynomial import Polynomial

from slidebox.boxes.aligned import share_inside
from slidebox.support.arrays import Array, Boxes

type Vector = tuple[float, float, float]
type Matrix = tuple[Vector, Vector, Vector]

WIDEST = 12.0
"""The tangent of the widest angle from the axis that a pinhole projects, about 85 degrees."""


def _numbers(values: Any) -> Any:
    return tuple(np.asarray(values, np.float64).reshape(-1).tolist())


def _matrix(values: Any) -> Any:
    numbers = _numbers(values)
    if len(numbers) != 9:
        raise ValueError(f"a 3x3 matrix has {len(numbers)} numbers")
    return numbers[:3], numbers[3:6], numbers[6:]


@frozen(kw_only=True, cache_hash=True)
class Camera:
    """A pinhole with a lens. A world point X is at `rotation @ X + translation` in its frame."""

    matrix: Matrix = field(converter=_matrix)
    rotation: Matrix = field(converter=_matrix)
    """With a reflection if the world is left-handed, so that what is seen has positive depth."""
    translation: Vector = field(converter=_numbers)
    distortion: tuple[float, ...] = field(default=(), converter=_numbers)
    """OpenCV's k1, k2, p1, p2, k3, k4, k5, k6, or the first few. A fisheye has k1 to k4."""
    fisheye: bool = False
    """The lens is that of `cv2.fisheye`: a polynomial in the angle from the axis."""
    kappa: float = 0.0
    """Tsai's term at unit focal length: undistorted = distorted * (1 + kappa * distorted**2)."""
    size: tuple[int, int] | None = None
    """The width and height that it was calibrated at. If unknown, any frame is taken to fit."""
    name: str = ""

    def __attrs_post_init__(self) -> None:
        matrix, rotation = np.array(self.matrix), np.array(self.rotation)
        numbers = [*matrix.flat, *rotation.flat, *self.translation, *self.distortion, self.kappa]
        if not (np.abs(numbers) < 1e15).all():
            raise ValueError("a number is too large or not finite")
        if len(self.translation) != 3:
            raise ValueError("the translation must have 3 numbers")
        if self.fisheye and (any(self.distortion[4:]) or self.kappa):
            raise ValueError("a fisheye lens has only the 4 distortion terms k1 to k4")
        if any(self.distortion[8:]):
            raise ValueError("thin-prism and tilt distortion are not supported")
        if self.matrix[2] != (0, 0, 1) or matrix[1, 0] or np.abs(matrix.diagonal()).min() < 1e-6:
            raise ValueError("the camera matrix must be [[fx, skew, cx], [0, fy, cy], [0, 0, 1]]")
        if not np.allclose(rotation @ rotation.T, np.eye(3), atol=0.01):
            raise ValueError("the rotation is not orthonormal")
        if self.size and min(self.size) < 1:
            raise ValueError("the image size must be above 0")

    @classmethod
    def from_projection(cls, projection: Any, name: str = "") -> Camera:
        """From a 3x4 matrix of any scale and sign."""
        from scipy.linalg import rq

        full = np.asarray(projection, np.float64).reshape(3, 4)
        if not (np.abs(full) < 1e15).all() or np.linalg.matrix_rank(full[:, :3]) < 3:
            raise ValueError("the 3x4 matrix is singular or not finite")
        full = full * np.linalg.slogdet(full[:, :3]).sign
        matrix, rotation = rq(full[:, :3])
        signs = np.sign(matrix.diagonal())
        matrix, rotation = matrix * signs, rotation * signs[:, None]
        translation = np.linalg.solve(matrix, full[:, 3])
        return cls(
            matrix=matrix / matrix[2, 2], rotation=rotation, translation=translation, name=name
        )

    @property
    def centre(self) -> Array:
        """Where it stands in the world."""
        return -np.linalg.solve(self.rotation, self.translation)

    def resized(self, size: tuple[int, int]) -> Camera:
        """The camera for frames of `size`, which show the same view at another resolution."""
        if size == self.size:
            return self
        factors = np.append(np.divide(size, self.size or size), 1)
        return evolve(self, matrix=factors[:, None] * np.array(self.matrix), size=size)

    def project(self, points: Array) -> Array:
        """Pixels for (..., 3) points. NaN behind the camera, and where the lens model folds."""
        local = points @ np.transpose(self.rotation) + self.translation
        with np.errstate(all="ignore"):
            plane = local[..., :2] / local[..., 2:]
            valid = (local[..., 2] > 0) & ((plane**2).sum(axis=-1) < self._reach() ** 2)
        plane = self._distort(np.where(valid[..., None], plane, np.nan))
        matrix = np.array(self.matrix)
        return np.asarray(plane @ matrix[:2, :2].T + matrix[:2, 2])

    def rays(self, pixels: Array) -> Array:
        """The unit direction, in the world, of what each of (n, 2) pixels shows."""
        matrix = np.array(self.matrix)
        wanted = np.linalg.solve(matrix[:2, :2], (pixels - matrix[:2, 2]).T).T
        plane = wanted * (1 + self.kappa * (wanted**2).sum(axis=1, keepdims=True))
        if self.fisheye:
            local = self._undo_fisheye(plane)
        else:
            plane = self._undo_lens(plane) if any(self.distortion) else plane
            local = np.column_stack([plane, np.ones(len(plane))])
        rays = np.linalg.solve(self.rotation, local.T).T
        return np.asarray(rays / np.linalg.norm(rays, axis=1, keepdims=True))

    def share_in_frame(self, boxes: Boxes) -> Array:
        """How much of each box in the view lies inside the frame. None of one that is NaN."""
        frame = np.array([[0, 0, *(self.size or (np.inf, np.inf))]], np.float64)
        return share_inside(np.nan_to_num(boxes), frame)[:, 0]

    def _distort(self, plane: Array) -> Array:
        if self.fisheye:
            tangents = np.linalg.norm(plane, axis=-1, keepdims=True).clip(min=1e-12)
            return np.asarray(plane / tangents * self._fisheye()(np.arctan(tangents)))
        if any(self.distortion):
            plane = self._lens(plane)
        if not self.kappa:
            return plane
        # Tsai's cubic for the distorted radius, in its trigonometric solution.
        reach = np.sqrt(3 * abs(self.kappa) * (plane**2).sum(axis=-1, keepdims=True)) + 1e-12
        wave, inverse = (np.sinh, np.arcsinh) if self.kappa > 0 else (np.sin, np.arcsin)
        with np.errstate(invalid="ignore"):
            return np.asarray(plane * 2 / reach * wave(inverse(1.5 * reach) / 3))

    def _lens(self, plane: Array) -> Array:
        k1, k2, p1, p2, k3, k4, k5, k6 = (*self.distortion, *[0.0] * 8)[:8]
        x, y = plane[..., 0], plane[..., 1]
        r2 = x * x + y * y
        with np.errstate(all="ignore"):
            gain = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
            across = x * gain + 2 * p1 * x * y + p2 * (r2 + 2 * x * x)
            down = y * gain + 2 * p2 * x * y + p1 * (r2 + 2 * y * y)
        return np.stack([across, down], axis=-1)

    def _undo_lens(self, wanted: Array) -> Array:
        """Newton's method, since OpenCV's model has no closed inverse."""
        plane, nudge = wanted, 1e-7
        nudges = nudge * np.eye(2)
        with np.errstate(all="ignore"):
            for _ in range(12):
                here = self._lens(plane)
                (a, c), (b, d) = ((self._lens(plane + e) - here).T / nudge for e in nudges)
                x, y = (wanted - here).T
                plane = plane + (np.array([d * x - b * y, a * y - c * x]) / (a * d - b * c)).T
        return plane

    def _fisheye(self) -> Polynomial:
        """From the angle to the axis to the radius in the image, at unit focal length."""
        k1, k2, k3, k4 = (*self.distortion, *[0.0] * 4)[:4]
        return Polynomial([0, 1, 0, k1, 0, k2, 0, k3, 0, k4])

    def _fisheye_angles(self) -> Array:
        """Angles from 0 to a right angle, or to where the polynomial turns round."""
        angles = np.linspace(0, np.pi / 2, 2000)
        rising = np.diff(self._fisheye()(angles)) > 0
        return angles if rising.all() else angles[: np.argmin(rising) + 1]

    def _undo_fisheye(self, plane: Array) -> Array:
        """Directions in the camera's frame. NaN outside the lens's image circle."""
        lens, known = self._fisheye(), self._fisheye_angles()
        radii = np.linalg.norm(plane, axis=1, keepdims=True).clip(min=1e-12)
        angles = np.interp(radii, lens(known), known, right=np.nan)
        angles -= (lens(angles) - radii) / lens.deriv()(angles)  # a step of Newton's method
        return np.hstack([plane / radii * np.sin(angles), np.cos(angles)])

    def _reach(self) -> float:
        """Past this radius the polynomial turns round, and would put far points in the frame."""
        if self.fisheye:
            return float(np.tan(self._fisheye_angles()[-1]))
        if not any(self.distortion):
            return WIDEST
        radii = np.linspace(0, WIDEST, 1200)
        rising = np.diff(self._lens(np.column_stack([radii, 0 * radii]))[:, 0]) > 0
        return WIDEST if rising.all() else float(radii[np.argmin(rising)])
