"""Detections in the world, measured in each view as a 2D detector's would be."""

import numpy as np
from attrs import frozen

from slidebox import Detections, Sample, SlideboxError, parameter
from slidebox.evaluation import Measures, Predictions, Protocol
from slidebox.multiview import Camera, Views, in_frame, outlines
from slidebox_plugins.protocols.voc import Voc


@frozen(kw_only=True)
class PerView(Protocol):
    """VOC's AP of the outlines in each view, as `ap_view_1` and so on, and their mean.

    An object counts if half of it is in the frame, even where another one hides it.
    """

    name = "per-view"
    headline = "mean_view_ap"

    iou: float = parameter(0.5, "The least overlap of a hit.", above=0, at_most=1)

    def measure(self, predictions: Predictions) -> Measures:
        if not all(isinstance(sample.image, Views) for sample in predictions.samples):
            raise SlideboxError("The protocol per-view needs multi-view data.")
        figures, pairs = (
            {},
            list(zip(predictions.samples, predictions.require_found(), strict=True)),
        )
        for number, camera in enumerate(predictions.samples[0].image.rig.cameras, 1):
            samples, found = zip(*(_in_view(camera, *pair) for pair in pairs), strict=True)
            if (flat := Predictions(samples, found)).objects:
                figures[f"ap_view_{number}"] = Voc(iou=self.iou).measure(flat).metrics["ap"]
        mean = float(np.mean([*figures.values()] or 0))
        return Measures({self.headline: mean} | figures)


def _in_view(camera: Camera, sample: Sample, found: Detections) -> tuple[Sample, Detections]:
    truth, boxes = outlines(camera, sample.boxes), outlines(camera, found.boxes)
    kept, ignored = in_frame(camera, truth, 0.01), sample.ignored | ~in_frame(camera, truth)
    return (
        Sample(sample.name, None, truth[kept], ignored=ignored[kept]),
        Detections(boxes, found.scores, found.labels)[in_frame(camera, boxes)],
    )
