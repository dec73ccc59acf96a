"""A 2D model's scan, as the classifier of a sliding box."""

from collections.abc import Sequence
from typing import Literal

from attrs import evolve, frozen

from slidebox import Detector, Sample, Scanner, SlideboxError, parameter, structure
from slidebox.components import StagedDetector, TrainingData
from slidebox.multiview import Lifter, Rig, Views
from slidebox_plugins.classifiers.pooled_views import PooledViews
from slidebox_plugins.scanners.sliding_box import SlidingBox
from slidebox_plugins.suppressors.distance import Distance


@frozen(kw_only=True)
class PooledScores(Lifter):
    """Scores each volume's window in every view with the 2D model's scan, and pools the scores.

    The model's stages are not used.
    """

    name = "pooled-scores"

    volume: Literal["box", "sphere"] = parameter("box", "As for sliding-box.")
    step: float | None = parameter(None, "As for sliding-box.", above=0)
    pool: Literal["mean", "median", "min", "max"] = parameter("mean", "How scores are joined.")

    def lift(self, model: Detector, rig: Rig, size: Sequence[float]) -> Detector:
        if model.geometry.turns:
            raise SlideboxError("The scores of a model that turns cannot be pooled.")
        flat = model.single()
        scan, search = flat.pipeline, {"volume": self.volume, "step": self.step}
        scanner = {"name": SlidingBox.name, "region": rig.region, "size": list(size), **search}
        pooled = PooledViews(pool=self.pool, classifier=scan.classifier, reducer=scan.reducer)
        pipeline = evolve(
            scan,
            reducer=None,
            classifier=pooled,
            scanner=structure(scanner, Scanner),
            suppressor=Distance(radius=1.5),
        )
        data = TrainingData(pipeline=pipeline, samples=[Sample("", Views((), rig))])
        return StagedDetector(
            pipeline=evolve(pipeline, scanner=pipeline.scanner.fit(data)),
            scorer=pooled.pooled(flat.projection, flat.scorer, len(rig.cameras)),
            label=flat.label,
            pixel_range=flat.pixel_range,
            # The 2D threshold is for the best window on a whole object, which few views give.
            threshold=(flat.scorer.floor + flat.scorer.boundary) / 2,
        )
