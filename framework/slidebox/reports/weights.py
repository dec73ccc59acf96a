"""What was learned, in the descriptor's own drawing."""

from collections.abc import Iterator

import numpy as np
from PIL import Image

from slidebox.boxes.turned import split_turned
from slidebox.core.crops import in_context
from slidebox.core.descriptor import Descriptor
from slidebox.core.reducer import AffineMap
from slidebox.images.picture import TurnedImage
from slidebox.reports.blocks import Block, Plot, Strip, Text, encoded
from slidebox.reports.drawing import cut_out
from slidebox.reports.result import RunResult
from slidebox.support.arrays import Array, Floats

COMPONENTS, CANDIDATES, WIDTH = 6, 8, 370
WARM, COLD = np.array([1.0, 0.6, 0.15]), np.array([0.15, 0.55, 1.0])


def template(run: RunResult) -> Iterator[Block]:
    """After figure 6 of Dalal and Triggs."""
    weights, plots = run.detector.window_scorer.template(), []
    if run.shown:
        patch, features = _example(run)
        plots.append(Plot("example.png", encoded(patch, "PNG"), "An object"))
    else:
        features = run.trained.examples.rows[0]
    drawings = [("features", "Its features" if plots else "An object's features", features)]
    if weights is not None:
        positive, negative = weights.clip(min=0), (-weights).clip(min=0)
        drawings += [
            ("features-for", "Times the positive weights", features * positive),
            ("features-against", "Times the negative weights", features * negative),
            ("weights-for", "Weights for the object", positive),
            ("weights-against", "Weights against it", negative),
        ]
    for name, title, values in drawings:
        if (drawn := _draw(run, values)) is None:
            return
        plots.append(Plot(f"{name}.png", _png(drawn), title))
    yield Text(f"{_legend(run)} Brighter is stronger.")
    yield Strip(plots)


def components(run: RunResult) -> Iterator[Block]:
    if not isinstance(run.detector.projection, AffineMap):
        return
    matrix = run.detector.projection.matrix
    plots = []
    for index, column in enumerate(np.ascontiguousarray(matrix.T[:COMPONENTS]), 1):
        positive, negative = _draw(run, column.clip(min=0)), _draw(run, (-column).clip(min=0))
        if positive is None or negative is None:
            return
        both = np.atleast_3d(positive) * WARM + np.atleast_3d(negative) * COLD
        plots.append(Plot(f"component-{index}.png", _png(both), f"Component {index}"))
    yield Text(
        f"The weight vectors of the first {len(plots)} of the reducer's {matrix.shape[1]:,} "
        "components. Orange is positive and blue negative."
    )
    yield Strip(plots)


def _legend(run: RunResult) -> str:
    descriptor = run.detector.pipeline.descriptor
    if type(descriptor).draw is not Descriptor.draw:
        return f"Drawn by the descriptor, {descriptor.name}."
    if "channel" in run.detector.pipeline.feature_shape:
        return f"A map of the window for each channel of {descriptor.name}, in reading order."
    return f"A square for each feature of {descriptor.name}, in reading order."


def _example(run: RunResult) -> tuple[Image.Image, Floats]:
    """The window of an object that scores well, and its features."""
    window, scored = run.spec.window, []
    for sample in [s for s in run.predictions.samples if len(s.objects)][:CANDIDATES]:
        sample = in_context(sample, window, run.detector.pixel_range)
        (sample,) = run.detector.pipeline.scanner.posed([sample])
        scores = run.detector.score_boxes(sample.image, sample.objects)
        scored.append((scores.max(), sample.image, sample.objects[[scores.argmax()]]))
    _, image, box = max(scored, key=lambda each: each[0])
    (middle,), (sides,), (angle,) = split_turned(box)
    view = np.multiply(window.size, sides[1] / window.object[1])
    upright = TurnedImage.of(image, angle)
    corner = upright.from_source(middle) - view / 2
    patch = cut_out(upright if angle else image, corner, view, view[0] / (WIDTH / 2))
    return patch, run.detector.open(image).scene().rows(box)[0]


def _draw(run: RunResult, values: Floats) -> Array | None:
    drawn = run.detector.pipeline.descriptor.draw(values, run.spec.window)
    return None if drawn is None else drawn.clip(min=0)


def _png(drawn: Array) -> bytes:
    white = np.percentile(drawn, 99.8) or drawn.max() or 1  # or one peak would darken the rest
    image = Image.fromarray((255 * (drawn / white).clip(max=1)).astype(np.uint8))
    zoom = max(1, WIDTH // image.width)  # or a browser would blur a drawing of few pixels
    size = image.width * zoom, image.height * zoom
    return encoded(image.resize(size, Image.Resampling.NEAREST), "PNG")
