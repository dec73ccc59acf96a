"""The bootstrap over images: how far a figure would move on other images of the same kind."""

from contextlib import suppress

import numpy as np

from slidebox.core.sample import object_classes
from slidebox.evaluation.protocol import Predictions, Protocol
from slidebox.support.arrays import Indices
from slidebox.support.errors import SlideboxError

RESAMPLES = 200


def resampled_headlines(
    predictions: Predictions, protocol: Protocol, groups: Indices
) -> list[float | None]:
    """The main figure of assessed predictions, on sets of their images drawn with replacement.

    The images of a group are drawn together. The draws depend on the groups alone, so two
    detectors can be compared draw by draw. One that cannot be measured gives None.
    """
    if not (protocol.needs_detections or predictions.by_image):
        return []  # it would scan every image again for each draw
    parts = [predictions]
    if predictions.classes:
        names = sorted(object_classes(predictions.samples) & set(predictions.classes))
        parts = [predictions.of_class(name) for name in names]
        for part in parts:
            protocol.measure(part)  # which keeps its work on each image

    members = [np.flatnonzero(groups == group) for group in np.unique(groups)]
    if len(members) < 2:
        return []

    rng = np.random.default_rng(0)
    headlines: list[float | None] = []
    for _ in range(RESAMPLES):
        chosen = np.concatenate([members[i] for i in rng.integers(len(members), size=len(members))])
        figures = []
        for drawn in (part.resampled(chosen) for part in parts):
            with suppress(SlideboxError):  # such as a draw without a negative image
                if drawn.objects:
                    figures.append(protocol.measure(drawn).metrics[protocol.headline])
        headlines.append(round(float(np.mean(figures)), 5) if figures else None)
    return headlines
