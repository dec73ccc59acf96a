"""The window sliding over an image, as a GIF."""

import io
from collections.abc import Iterator

import numpy as np
from PIL import ImageDraw

from slidebox.boxes.aligned import iou, sizes
from slidebox.core.sample import Sample
from slidebox.images.decode import viewable
from slidebox.reports.blocks import Plot
from slidebox.reports.result import RunResult
from slidebox.support.arrays import Array, Boxes

FRAMES, SIDE = 240, 480
GREYS = 128
GREEN, RED = GREYS, GREYS + 1
# One palette for all frames, so that each stores only what changed.
PALETTE = [*np.repeat(np.linspace(0, 255, GREYS).astype(int), 3).tolist(), 0, 230, 118, 255, 61, 61]


def sliding_window(run: RunResult) -> Iterator[Plot]:
    if "animation" not in run.spec.report.extras or not (run.is_of_images() and run.shown):
        return
    whole = [sample for sample in run.predictions.samples if not sample.crop]
    if not whole:
        return
    # A large object means a coarse scale, with few enough windows to follow.
    sample = max(whole[:20], key=lambda each: sizes(each.objects)[:, 1].max(initial=0))
    boxes, scores = _best_region(run, sample)
    grey = viewable(sample.image).convert("L")
    zoom = SIDE / max(grey.size)
    grey = grey.resize((max(1, round(grey.width * zoom)), max(1, round(grey.height * zoom))))
    canvas = grey.point(lambda value: value * GREYS // 256)
    canvas.putpalette(PALETTE)

    hits, frames, drawn = scores >= run.detector.threshold, [], 0
    for index in np.linspace(0, len(boxes) - 1, min(len(boxes), FRAMES)).round().astype(int):
        for box in boxes[drawn : index + 1][hits[drawn : index + 1]]:
            ImageDraw.Draw(canvas).rectangle((box * zoom).tolist(), outline=GREEN)
        frame, colour, drawn = canvas.copy(), GREEN if hits[index] else RED, index + 1
        ImageDraw.Draw(frame).rectangle((boxes[index] * zoom).tolist(), outline=colour, width=3)
        frames.append(frame)
    durations = [50] * len(frames) + [2000]
    frames[0].save(
        file := io.BytesIO(),
        "GIF",
        save_all=True,
        append_images=[*frames[1:], canvas],
        duration=durations,
        loop=0,
    )
    caption = (
        f"{len(boxes):,} windows at one scale of {sample.name}. Those that pass the threshold "
        "stay, in green, for the suppressor to merge."
    )
    yield Plot("sliding-window.gif", file.getvalue(), "The sliding window", caption)


def _best_region(run: RunResult, sample: Sample) -> tuple[Boxes, Array]:
    """The part of the scan with the highest score on an object."""

    def scanned() -> Iterator[tuple[Boxes, Array]]:
        for region in run.detector.open(sample.image).scene().regions(None, None):
            windows = region()
            scores = run.detector.reported(run.detector.window_scorer.score(windows.features))
            yield run.detector.geometry.bounds(windows.boxes(np.arange(len(scores)))), scores

    def merit(region: tuple[Boxes, Array]) -> float:
        on_object = (iou(region[0], sample.objects) > 0.5).any(axis=1)
        return float(region[1][on_object].max(initial=-np.inf))

    return max(scanned(), key=merit)
