"""Sparing a 2D model's stages the boxes that no object in the region could make."""

from attrs import evolve, frozen

from slidebox import Detections, Detector, Ensemble, Floats, Stage
from slidebox.components import ScannedImage, StagedDetector
from slidebox_plugins.lifters.explaining import plausible

PLAUSIBLE = 2.25
"""The greatest error of a box, as `explaining` measures it, that is worth the stages."""


def gated(model: Detector, outlines: Floats, standing: bool) -> Detector:
    """The model, with its stages given only boxes that are near one of these outlines."""
    if isinstance(model, Ensemble):
        members = (gated(member, outlines, standing).single() for member in model.members)
        return evolve(model, members=tuple(members))
    if not (isinstance(model, StagedDetector) and model.stages) or model.geometry.turns:
        return model
    return evolve(model, stages=(_Gate(outlines, standing), *model.stages))


@frozen(eq=False)
class _Gate(Stage):
    name = "gate"
    keeps_scores = True

    outlines: Floats
    standing: bool

    def apply(self, found: Detections, scanned: ScannedImage) -> Detections:
        return found[plausible(self.outlines, found.boxes.astype("f4"), self.standing, PLAUSIBLE)]
