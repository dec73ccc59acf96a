"""The main recipes: one coarse and lenient scan for all classes, then `locate` and `classify`."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any, cast

import numpy as np
from attrs import evolve, frozen

from slidebox import Sample, Spec, iou, load_spec
from slidebox.components import Recipe, StagedDetector, log
from slidebox.images import measure_range
from slidebox_plugins.networks.pretrained import NoWeightsError, backbone_model
from slidebox_plugins.recipes.geometry import CELL, half_size, size_range, window_for
from slidebox_plugins.recipes.symmetry import symmetries
from slidebox_plugins.recipes.turning import TurningRecipe
from slidebox_plugins.scanners.pyramid import Pyramid
from slidebox_plugins.stages.crops.stage import CropStage

type Table = dict[str, Any]
BACKBONE = "mobilenetv3-large"
MANY_IMAGES = 25


class Staged(Recipe):
    """What the recipes share. They differ in the features that the stages read."""

    @abstractmethod
    def features(self) -> tuple[Table, Table]:
        """The `descriptor` and `size` of `locate`, and those of `classify`."""

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        if any(sample.crop for sample in samples):
            return None
        boxes = np.vstack([sample.objects for sample in samples])
        window, objects = window_for(boxes), len(boxes)
        mirror, turn = symmetries(samples, window)
        least, most = size_range(boxes, window)
        for_locate, for_classify = self.features()
        # In deep images, a temperature or a density can be the signal.
        relit = not measure_range(sample.image for sample in samples[:3])
        shared = {"shrunk": 0.15, "normalise": relit}
        locate = {
            "name": "locate",
            "examples": min(14_000, 700 + 70 * objects),
            "hidden": 128 if objects >= 50 else 64,
            "mirror": mirror.keeps_objects,
            "turns": turn.keeps_objects,
            # A scan that has seen few objects doubts most new ones.
            "candidates": 25 if objects >= 150 else 30 + 3 * math.ceil(objects / len(samples)),
        }
        classify = {
            "name": "classify",
            "examples": min(5000, 250 + 30 * objects),
            "mirror": mirror.keeps_classes,
            "turns": turn.keeps_classes,
            "earlier": 0.4,
            "overlap": _greatest_overlap(samples),
        }
        return load_spec(
            {
                "window": window,
                "descriptor": {"name": "channels", "cell": CELL},
                "classifier": _trees(objects),
                "scanner": {
                    "name": "pyramid",
                    "scale_step": 1.26,
                    "exact_every": 3,
                    "min_size": least,
                    "max_size": most,
                    "padding": [12, 12],
                },
                "suppressor": {"name": "greedy", "measure": "union", "overlap": 0.45},
                "training": _training(samples, window.object, mirror.keeps_objects, relit),
                "stages": [
                    locate | shared | for_locate,
                    classify | shared | for_classify,
                ],
                "final_suppressor": {"name": "greedy", "measure": "union", "overlap": 0.8},
                "scores": "probability",
                "threshold": {"rule": "even-odds"},
            },
        )

    def turning(self, samples: Sequence[Sample], degrees: float | None) -> Recipe | None:
        return TurningRecipe.around(self, samples, degrees)

    def cheaper(self, spec: Spec) -> Spec:
        stages = [
            evolve(stage, examples=stage.examples // 4 + 100)
            if isinstance(stage, CropStage)
            else stage
            for stage in spec.stages
        ]
        training = evolve(spec.training, rounds=1, jitter=math.ceil(spec.training.jitter / 2))
        return evolve(spec, stages=tuple(stages), training=training)

    def widened(self, detector: StagedDetector, samples: Sequence[Sample]) -> StagedDetector | None:
        pipeline, boxes = detector.pipeline, np.vstack([sample.objects for sample in samples])
        scanner, least = cast(Pyramid, pipeline.scanner), half_size(boxes, pipeline.window)
        if not scanner.min_size or least >= scanner.min_size:
            return None
        # Whole steps, so that the scales which were trained on stay among them.
        steps = math.ceil(math.log(scanner.min_size / least, scanner.scale_step) - 0.25)
        scanner = evolve(scanner, min_size=round(scanner.min_size / scanner.scale_step**steps, 2))
        return evolve(detector, pipeline=evolve(pipeline, scanner=scanner)) if steps else None

    def describe(self, detector: StagedDetector) -> dict[str, str]:
        scanner, last = (
            cast(Pyramid, detector.pipeline.scanner),
            cast(CropStage, detector.stages[-1]),
        )
        changes = ["mirrored"] * last.mirror + ["on their sides"] * last.turns
        return {
            "Sizes": f"{scanner.min_size:.0f} to {scanner.max_size:.0f} px tall",
            "Objects": "also " + " and ".join(changes) if changes else "as they lie",
        }


@frozen(kw_only=True)
class Classical(Staged):
    """A scan with `channels` and `boosted-trees`, and stages on gradients and colour."""

    name = "classical"

    def features(self) -> tuple[Table, Table]:
        return {"size": 40}, {"size": 48}


@frozen(kw_only=True)
class Pretrained(Staged):
    """The same scan, and stages on a MobileNetV3 that was trained on ImageNet."""

    name = "pretrained"
    cost = 2.0
    classical = False

    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        if any(sample.crop for sample in samples):
            return None
        try:
            backbone_model(BACKBONE)
        except NoWeightsError as error:
            log.warning("%s Training a classical model.", error)
            return None
        return super().spec(samples)

    def features(self) -> tuple[Table, Table]:
        network = {"name": "network", "backbone": BACKBONE, "dense": False}
        # Coarse maps tell where things are, and the means of a wide layer what they are made of.
        where = {"outputs": ["blocks.2.2", "blocks.3.3", "blocks.3.3.bn2"], "pool": [4, 4, 1]}
        what = {"outputs": ["blocks.3.3", "blocks.4.1.bn2"], "pool": [6, 1]}
        return {"descriptor": network | where, "size": 64}, {
            "descriptor": network | what,
            "size": 96,
        }


def _trees(objects: int) -> Table:
    """Many trees learn a few objects by heart, and then pass no other on."""
    reject = round(float(np.interp(objects, [20, 150], [-6, -2])), 1)
    trees = min(max(2 * objects, 64), 256)
    depth = 3 if objects >= 400 else 2
    return {
        "name": "boosted-trees",
        "trees": trees,
        "depth": depth,
        "shrinkage": 0.1,
        "reject": reject,
    }


def _greatest_overlap(samples: Sequence[Sample]) -> float:
    """A little more than labelled objects of one class overlap each other, outliers aside."""
    overlaps = [
        np.sort(iou(box, sample.objects[sample.object_labels == label])[0])[-2:-1].sum()
        for sample in samples
        for box, label in zip(sample.objects[:100, None], sample.object_labels, strict=False)
    ]
    return round(float(np.clip(np.quantile(overlaps, 0.97) + 0.1, 0.45, 0.7)), 2)


def _training(
    samples: Sequence[Sample], size: tuple[float, float], mirror: bool, relit: bool
) -> Table:
    objects = sum(len(sample.objects) for sample in samples)
    per_round = min(1500, 300 + 10 * objects)
    backgrounds = max(1, sum(sample.background for sample in samples))
    per_image = max(40, math.ceil(per_round / backgrounds))
    # Turning a long object moves its ends far, and out of its box.
    rotation = round(10 * min(1, 2 * min(size) / max(size)), 1)
    # The channels change with the light, so the trees must see dim and hazy objects. Changing each
    # copy takes most of the scan's training, and many objects are varied enough without it.
    augment = {"rotation": rotation, "stretch": 0.1, "lighting": 2 * relit, "negatives": 0.15}
    if sum(bool(len(sample.objects)) for sample in samples) >= MANY_IMAGES:
        augment = {"faded": 0.4 * relit}
    return {
        "mirror": mirror,
        "jitter": max(1, min(2000, 150 + 10 * objects) // objects // (1 + mirror)),
        "shift": 0.08,
        "zoom": 0.13,
        "augment": augment,
        "max_positives": 2000,
        "random_negatives": per_round,
        "rounds": 2,
        "per_round": per_round,
        "per_image": per_image,
        "max_negatives": 3 * per_round,
        "spacing": 0.5 if per_image <= 50 else 1.0,  # its cost grows with the square of the count
    }
