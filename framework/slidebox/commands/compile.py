"""`slidebox compile`: fill the kernel cache ahead, as when a container image is built."""

import os
from collections.abc import Iterable
from itertools import product
from pathlib import Path

import numpy as np
from attrs import evolve
from PIL import Image

from slidebox.detectors.detector import Detector
from slidebox.detectors.loading import as_detector, bundled_models
from slidebox.kernels.cache import files_in_use
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError

type Model = Detector | str | os.PathLike[str]

LOWEST = -1e30
"""A threshold that lets boxes through to every stage, though the images show nothing."""
FORMS = ("RGB", True), ("RGB", False), ("L", True), ("L", False)
"""Colour or grey, and writable or not, as a decoder's is. Each may have kernels of its own."""


def compile_kernels(models: Model | Iterable[Model] = (), turn: bool = False) -> list[Path]:
    """Compile all that detection with these models needs, for this processor.

    Parameters
    ----------
    models
        Detectors, their files or bundled models' names; all the bundled models by default.
    turn
        Also what a search with `turn` needs.

    Returns
    -------
    list of Path
        The folders that hold the machine code.

    Examples
    --------
    >>> len(slidebox.compile_kernels("face")) > 0
    True
    """
    named = [models] if isinstance(models, Detector | str | os.PathLike) else list(models)
    for detector in [as_detector(model) for model in named or sorted(bundled_models())]:
        if detector.suffixes or not detector.geometry.planar:
            raise SlideboxError(
                "This model reads several cameras or files of its own. To compile for it, run "
                "`detect` once on an input that shows the object."
            )
        for each, form in product([detector, detector.turning(45)] if turn else [detector], FORMS):
            _search(each, form)
    if None in files_in_use:
        raise SlideboxError("The kernels were not saved. Set NUMBA_CACHE_DIR to a writable folder.")
    return sorted({file.parent for file in files_in_use if file})


def _search(detector: Detector, form: tuple[str, bool]) -> None:
    """As a user would, and then with every window of a small image as a hit."""
    detector.detect(_blots((640, 480), *form))
    for member in detector.scans():
        window = member.pipeline.window
        side, height = max(2 * max(window.size), 320), window.object[1]
        evolve(member, cut=LOWEST).detect(_blots((side, side), *form), LOWEST, height, 2 * height)


def _blots(size: tuple[int, int], mode: str, writable: bool) -> Array:
    noise = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
    image = np.array(Image.fromarray(noise).resize(size).convert(mode))
    image.flags.writeable = writable
    return image
