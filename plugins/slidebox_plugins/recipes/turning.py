"""An upright recipe, for objects at any angle."""

import math
from collections.abc import Sequence

import numpy as np
from attrs import evolve, frozen

from slidebox import Sample, Spec, load_spec
from slidebox.boxes import wrap_angles
from slidebox.components import Recipe, StagedDetector, unstructure, upright_pipeline
from slidebox.training import straightened
from slidebox_plugins.recipes.alignment import pose_and_symmetry
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.scanners.turning import Turning

STEP, CANDIDATES, SHRUNK = 45.0, 30, 0.45
ANY_ANGLE_FROM = 45
"""Labelled angles that stay below this set the range of the search."""


@frozen(kw_only=True)
class TurningRecipe(Recipe):
    """Another recipe's spec for the objects as if they were upright, with a scan over angles.

    The scan tolerates half a step of tilt, and box regression takes that tilt out.
    """

    name = "turning"

    upright: Recipe
    scanner: Turning
    """Its own upright scanner gives way to the recipe's."""

    @classmethod
    def around(
        cls, upright: Recipe, samples: Sequence[Sample], degrees: float | None
    ) -> Recipe | None:
        """As `Recipe.turning`."""
        pose, symmetry = pose_and_symmetry(samples)
        labelled = any(sample.turned is not None for sample in samples)
        if degrees is None and not labelled and pose == "labelled":
            return None
        scanner = Turning(
            scanner=Pyramid(),
            step=STEP,
            candidates=CANDIDATES,
            pose=pose,
            symmetry=symmetry,
        )
        if degrees is None and pose == "labelled":
            angles = np.concatenate([sample.objects[:, 4] for sample in scanner.posed(samples)])
            tilt = abs(wrap_angles(angles, scanner.geometry.period)).max()
            degrees = math.ceil(tilt) + 10 if tilt < ANY_ANGLE_FROM else None
        return cls(upright=upright, scanner=evolve(scanner, degrees=float(degrees or 180)))

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        views = straightened(self.scanner.posed(samples), self.scanner.geometry.period)
        if not (spec := self.upright.spec(views)):
            return None
        *earlier, last = (table | {"shrunk": SHRUNK} for table in unstructure(spec.stages))
        regression = {"name": "box-regression", "descriptor": {"name": "fhog", "cell": 4}}
        training = spec.training
        # Turning a view blurs it, and things seen from above come in every size, light and colour.
        relit = bool(training.augment.lighting or training.augment.faded)
        augment = {"blur": 1, "stretch": 0.1, "lighting": 2 * relit, "grey": 0.25, "negatives": 0.4}
        return load_spec(
            spec,
            {
                "scanner": evolve(self.scanner, scanner=spec.scanner),
                "stages": [regression, *earlier, regression | {"passes": 2}, last],
                "training.jitter": 2 * training.jitter + 1,
                "training.max_positives": 2 * training.max_positives,
                "training.augment": augment,
                "training.per_image": min(max(training.per_round // len(samples), 50), 200),
            },
        )

    def cheaper(self, spec: Spec) -> Spec:
        return self.upright.cheaper(spec)

    def widened(self, detector: StagedDetector, samples: Sequence[Sample]) -> StagedDetector | None:
        unturned = [Sample(s.name, s.image, s.objects[:, :4]) for s in self.scanner.posed(samples)]
        if not (wide := self.upright.widened(_upright(detector), unturned)):
            return None
        scanner = evolve(self.scanner, scanner=wide.pipeline.scanner)
        return evolve(detector, pipeline=evolve(detector.pipeline, scanner=scanner))

    def describe(self, detector: StagedDetector) -> dict[str, str]:
        scanner = self.scanner
        angles = "any" if scanner.degrees == 180 else f"up to {scanner.degrees:g} degrees each way"
        if scanner.symmetry > 1:
            angles += f", told apart within {scanner.geometry.period:g} degrees"
        if scanner.pose == "edges":
            angles += "; the objects lie at all angles in their boxes"
        return self.upright.describe(_upright(detector)) | {"Angles": angles}


def _upright(detector: StagedDetector) -> StagedDetector:
    """The detector as the upright recipe would know it."""
    stages = tuple(stage for stage in detector.stages if not stage.takes_turned)
    return evolve(detector, pipeline=upright_pipeline(detector.pipeline), stages=stages)
