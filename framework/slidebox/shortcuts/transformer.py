"""Descriptors for scikit-learn's pipelines."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from slidebox.images.decode import ImageLike, read_image
from slidebox.shortcuts.features import DescriptorLike, features
from slidebox.support.arrays import Floats
from slidebox.support.errors import SlideboxError


class DescriptorTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]  # untyped bases
    """Turns each image into a row, as `slidebox.features` does. It learns nothing."""

    def __init__(
        self, descriptor: DescriptorLike = "hog", size: tuple[int, int] | None = None
    ) -> None:
        self.descriptor = descriptor
        self.size = size

    def fit(self, X: Iterable[ImageLike], y: object = None) -> Self:
        """Does nothing."""
        return self

    def transform(self, X: Iterable[ImageLike]) -> Floats:
        """`X` is a list of paths, Pillow images or arrays, or one array of stacked images."""
        if isinstance(X, str) or not isinstance(X, Iterable):
            raise SlideboxError("Pass a list of images, even for one.")
        rows, shapes = [], set()
        for pixels in map(read_image, X):
            shapes.add(pixels.shape[:2])
            if self.size is None and len(shapes) > 1:
                raise SlideboxError("The images differ in size. Set size=(width, height).")
            rows.append(features(pixels, self.descriptor, self.size))
        if not rows:
            raise SlideboxError("There are no images to describe.")
        return np.stack(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
