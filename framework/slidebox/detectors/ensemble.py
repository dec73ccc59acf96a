"""One model of several scans, for classes or shapes that need their own."""

from collections.abc import Sequence
from typing import Any

from attrs import evolve, frozen

from slidebox.boxes.geometry import Geometry
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.detectors.detector import Detector
from slidebox.detectors.stage import ScannedImage
from slidebox.detectors.staged import StagedDetector, detect_together
from slidebox.images.range import with_range
from slidebox.models.manifest import MANIFEST, EnsembleManifest, manifest_bytes
from slidebox.support.arrays import in_folder
from slidebox.support.errors import SlideboxError


@frozen(eq=False, kw_only=True)
class Ensemble(Detector):
    """Several detectors as one. The members of one class suppress each other, and classes do not.

    A score is the margin over the member's own threshold, so that one threshold serves them all.
    """

    members: tuple[StagedDetector, ...]
    margins: bool = True
    """If false, scores are the members' own, which must be comparable, as probabilities are."""

    @classmethod
    def of(
        cls, members: Sequence[Detector], threshold: float = 0.0, margins: bool = True
    ) -> Ensemble:
        """Join 2D detectors. Those that read the same features share one scan."""
        singles = [m for m in members if isinstance(m, StagedDetector) and m.geometry.planar]
        if not members or len(singles) < len(members):
            raise SlideboxError("An ensemble is made of one or more single 2D detectors.")
        if len({member.geometry.turns for member in members}) > 1:
            raise SlideboxError("Either all the members of an ensemble turn, or none does.")
        if len(ranges := {member.pixel_range for member in members} - {None}) > 1:
            raise SlideboxError("The members of an ensemble must read pixels by one range.")
        return cls(
            threshold=threshold,
            pixel_range=next(iter(ranges), None),
            experiment=members[0].experiment,
            members=tuple(singles),
            margins=margins,
        )

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(label for member in self.members for label in member.labels))

    @property
    def geometry(self) -> Geometry:
        return self.members[0].geometry

    @property
    def suffixes(self) -> tuple[str, ...]:
        return self.members[0].suffixes

    @property
    def score_floor(self) -> float:
        return min(self.threshold, *(m.score_floor - self.zero_of(m) for m in self.members))

    @property
    def thresholds_nest(self) -> bool:
        return all(m.thresholds_nest and m.pipeline.suppressor.ignores_weaker for m in self.members)

    def single(self) -> StagedDetector:
        if len(self.members) > 1:
            raise SlideboxError("This model has several scans. Save one of its `members` alone.")
        return self.members[0]

    def scans(self) -> tuple[StagedDetector, ...]:
        return self.members

    def only(self, label: str) -> Ensemble:
        """The members that find one class."""
        self._require_class(label)
        members = tuple(each.only(label) for each in self.members if label in each.labels)
        return evolve(self, members=members, experiment=members[0].experiment)

    def _search(
        self,
        image: Any,
        threshold: float | None,
        min_size: float | None,
        max_size: float | None,
        threads: int | None,
    ) -> Detections:
        margin = self.threshold if threshold is None else threshold
        image = self.members[0].pipeline.scanner.decoded(with_range(image, self.pixel_range))
        parts: list[Detections] = []
        for group in self._sharing_features():
            # Under its floor a member's scores mean nothing, though another's may.
            cuts = [max(self.zero_of(each) + margin, each.score_floor) for each in group]
            scanned = ScannedImage(image, group[0].pipeline, threads)
            results = detect_together(group, cuts, scanned, min_size, max_size)
            parts += map(self.rescaled, group, results, strict=True)
        found = self.merged(parts)
        return found[found.scores >= margin - 1e-9]  # a suppressor may lower scores

    def merged(self, parts: Sequence[Detections]) -> Detections:
        """The members' rescaled detections as one, best first."""
        found, kept = Detections.joined(parts), []
        for label in self.labels:
            first, *others = (member for member in self.members if label in member.labels)
            own = found[found.labels == label]
            kept.append(first.pipeline.suppressor.suppress_each_class(own) if others else own)
        return Detections.joined(kept).ranked()

    def turning(self, degrees: float) -> Ensemble:
        return evolve(self, members=tuple(member.turning(degrees) for member in self.members))

    def score_crop(self, crop: Sample) -> Detections:
        crop = evolve(crop, image=with_range(crop.image, self.pixel_range))
        margins = [self.rescaled(member, member.score_crop(crop)) for member in self.members]
        return Detections.joined(margins).ranked()[:1]

    def files(self) -> dict[str, bytes]:
        manifest = EnsembleManifest(
            threshold=float(self.threshold),
            members=len(self.members),
            pixel_range=self.pixel_range,
            margins=self.margins,
        )
        files = {MANIFEST: manifest_bytes(manifest)}
        for index, member in enumerate(self.members):
            files |= in_folder(member.files(), str(index))
        return files

    def _sharing_features(self) -> list[list[StagedDetector]]:
        """The members, grouped by the features that they read."""
        keys = [
            (m.pipeline.window, m.pipeline.descriptor, m.pipeline.scanner) for m in self.members
        ]
        groups: dict[int, list[StagedDetector]] = {}
        for key, member in zip(keys, self.members, strict=True):
            groups.setdefault(keys.index(key), []).append(member)  # a plugin may not be hashable
        return list(groups.values())

    def zero_of(self, member: Detector) -> float:
        """The member's score that the ensemble gives as 0."""
        return member.threshold if self.margins else 0.0

    def rescaled(self, member: Detector, found: Detections) -> Detections:
        """A member's detections, with the scores that the ensemble gives them."""
        return evolve(found, scores=found.scores - self.zero_of(member))
