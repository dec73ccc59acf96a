"""From a 2D model to one of several cameras."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NoReturn, Self

from attrs import evolve, frozen

from slidebox.core.component import parameter
from slidebox.core.detections import Detections
from slidebox.core.sample import Sample
from slidebox.detectors.detector import Detector
from slidebox.detectors.lifted import StoredLifter
from slidebox.images.range import with_range
from slidebox.models.manifest import LIFTED, MANIFEST, LiftedManifest, manifest_bytes
from slidebox.multiview.camera import Camera, Vector
from slidebox.multiview.scanning import Volumes
from slidebox.multiview.views import Rig, Views, each_frame, read_views
from slidebox.support.arrays import Array
from slidebox.support.errors import SlideboxError
from slidebox.tables import structure, unstructure


class Lifter(StoredLifter, ABC):
    """Behind `slidebox lift`: makes a multi-view detector of a 2D one."""

    @abstractmethod
    def lift(self, model: Detector, rig: Rig, size: Sequence[float]) -> Detector:
        """A detector of objects of this extent in X, Y and Z, in the rig's region."""

    def self_train(self, lifted: Detector, instants: Sequence[Views], jobs: int | None) -> Detector:
        """A detector that has learned from what `lifted` finds in unlabelled footage."""
        raise SlideboxError(f"The lifter {self.name} cannot learn from footage.")

    def restore(self, model: Detector, site: Mapping[str, Any]) -> Detector:
        stored = structure(site, _Site)
        if not (model.geometry.planar and stored.rig.region and stored.rig.cameras):
            raise SlideboxError("it lacks a 2D model, cameras or a region")
        return self.lift(model, stored.rig, stored.size)


@frozen
class _Site:
    rig: Rig
    size: Vector = parameter(above=0)


@frozen(eq=False, kw_only=True)
class LiftedDetector(Detector):
    """Runs a whole 2D model in the views. Its file holds that model, and loading lifts it again."""

    lifter: Lifter
    model: Detector
    """It is given 8-bit frames, so it has no range of its own."""
    rig: Rig
    size: Vector

    @abstractmethod
    def locate(
        self, frames: Sequence[Array], cameras: tuple[Camera, ...], threads: int | None
    ) -> Detections:
        """The volumes in one instant, down to the score floor. The cameras suit the frames."""

    @property
    def labels(self) -> tuple[str, ...]:
        return self.model.labels

    @property
    def geometry(self) -> Volumes:
        return Volumes(self.rig)

    @property
    def thresholds_nest(self) -> bool:
        return True

    def each_image(self, source: Any, change: Callable[[Any], Any]) -> Any:
        return each_frame(source, change)

    def _search(
        self,
        image: Any,
        threshold: float | None,
        min_size: float | None,
        max_size: float | None,
        threads: int | None,
    ) -> Detections:
        if min_size or max_size:
            raise SlideboxError("A lifted model has one size, so it takes no min_size or max_size.")
        threshold = self._threshold_or_own(threshold)
        ranged = each_frame(image, lambda frame: with_range(frame, self.pixel_range))
        found = self.locate(*read_views(ranged, self.rig), threads).ranked()
        return found[found.scores >= threshold]

    def turning(self, degrees: float) -> NoReturn:
        raise SlideboxError("A model of several cameras cannot be turned.")

    def score_crop(self, crop: Sample) -> NoReturn:
        raise SlideboxError("A model of several cameras cannot score a crop.")

    def single(self) -> NoReturn:
        raise SlideboxError("A lifted model has no scan of its own. Use the 2D model.")

    def only(self, label: str) -> Self:
        return evolve(self, model=self.model.only(label))

    def files(self) -> dict[str, bytes]:
        manifest = LiftedManifest(
            threshold=float(self.threshold),
            lifter=unstructure(self.lifter),
            site=unstructure(_Site(self.rig, self.size)),
            pixel_range=self.pixel_range,
        )
        inner = {f"{LIFTED}/{name}": content for name, content in self.model.files().items()}
        return {MANIFEST: manifest_bytes(manifest)} | inner
