"""A volume that slides through a space seen by calibrated cameras (Pieringer's sliding box)."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np
from attrs import evolve, field, frozen

from slidebox import (
    Array,
    Boxes,
    Descriptor,
    Floats,
    Picture,
    Pipeline,
    Region,
    Sample,
    Scanner,
    Scene,
    SideBySide,
    SlideboxError,
    Window,
    Windows,
    parameter,
)
from slidebox.boxes import Cuboids, Geometry
from slidebox.components import ParameterError, TrainingData, learned
from slidebox.multiview import (
    Camera,
    MultiViewScanner,
    Rig,
    Views,
    Volumes,
    read_views,
    rolls_of,
    set_upright,
)
from slidebox.reports import Reporting
from slidebox_plugins.scanners.volumes.coverage import check_seen, check_units
from slidebox_plugins.scanners.volumes.focus import Focus
from slidebox_plugins.scanners.volumes.search import Search, Sight, grid
from slidebox_plugins.scanners.volumes.site import Corners, Layout, Site, Vector
from slidebox_plugins.scanners.volumes.windows import Ladder, Plan

if TYPE_CHECKING:
    from slidebox.reports import RunResult, Section

CACHED_SEARCHES = 4


@frozen(kw_only=True)
class SlidingBox(MultiViewScanner, Reporting):
    """Slides a volume of the object's real size through a region that several cameras see.

    A row of features is the volume's window in each view, side by side, with zeros for a view
    that does not see it. Lengths are in the calibration's units.
    """

    name = "sliding-box"

    volume: Literal["box", "sphere"] = parameter(
        "box", "A box stands on the region's floor; a sphere is searched in X, Y and Z."
    )
    size: Vector | None = parameter(
        None, "The object's extent in X, Y and Z; the labels' if left out.", above=0
    )
    region: Corners | None = parameter(
        None, "The low and high corner of where its centre goes; the data's if left out."
    )
    step: float | None = parameter(
        None, "The distance between volumes; half their width if left out.", above=0
    )
    views: tuple[int, ...] = parameter(
        (), "The cameras to use, counted from 1, in their order round the region.", at_least=1
    )
    masked: tuple[int, ...] = parameter((), "Cameras to treat as seeing nothing.", at_least=1)
    min_views: int = parameter(2, "A volume that fewer views see is not scored.", at_least=1)
    visible: float = parameter(
        0.5, "A view sees a volume that has this share in its frame.", above=0, at_most=1
    )
    scale_step: float = parameter(
        1.08, "The ratio between the sizes that windows snap to.", at_least=1.005, at_most=2
    )
    focus: Focus | None = parameter(None, "Score only where a 2D model's hits in two views meet.")

    site: Site | None = learned()
    _searches: dict[object, Search] = field(factory=dict, init=False, eq=False, repr=False)

    example: ClassVar[dict[str, Any]] = {
        "size": [1, 1, 2],
        "views": [],
        "masked": [],
        "region": [[-1, -1, 0], [1, 1, 2]],
        "step": 0.5,
    }
    exemptions: ClassVar[dict[str, str]] = {
        "planted-object": "Its boxes are in the world, not in an image.",
        "size-limits": "The volume has one size, so limits are refused.",
        "too-small": "A region that no camera sees is an error.",
    }

    @staticmethod
    def example_input(image: Array) -> Views:
        """The image as both views of a rig that sees the region of `example`."""
        height, width = image.shape[:2]
        camera = Camera(
            matrix=[[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]],
            rotation=[[1, 0, 0], [0, 0, -1], [0, 1, 0]],
            translation=[0, 1, 5],
        )
        return Views((image, image), Rig((camera, evolve(camera, translation=(0.5, 1, 6)))))

    def check(self, pipeline: Pipeline) -> None:
        if len(set(self.views)) < len(self.views):
            raise ParameterError("views", "must name each camera once.")
        if self.region and np.greater(*self.region).any():
            raise ParameterError("region", "must be the low corner, and then the high corner.")

    @property
    def view_count(self) -> int:
        return len(self.views) or (len(self.site.layout.rig.cameras) if self.site else 1)

    @property
    def geometry(self) -> Geometry:
        if not self.site:
            return Cuboids()
        layout = self.site.layout
        return Volumes(Rig(layout.rig.cameras, layout.region), self.views, self.volume == "box")

    def files(self) -> Sequence[str]:
        return [self.focus.model] if self.focus and self.focus.model else []

    def fit(self, data: TrainingData) -> Self:
        layout = Layout.of(data.samples, self.region, self.size)
        cameras = [
            layout.rig.cameras[n - 1] for n in self.numbers(layout.rig) if n not in self.masked
        ]
        check_units(layout)
        check_seen(self.volumes(layout), cameras, self.visible, self._least_views(len(cameras)))
        if any(rolls := rolls_of(layout.rig.cameras, self.volumes(layout))):
            layout = evolve(layout, rolls=rolls)
        size = np.array(layout.size)
        finder = self.focus.finder(data, size, layout.rolls) if self.focus else None
        return evolve(self, site=Site(layout, finder))

    def arrays(self) -> dict[str, Array]:
        return self.site.arrays() if self.site else {}

    def restore(self, arrays: Mapping[str, Array]) -> Self:
        return evolve(self, site=Site.restore(arrays, self.focus is not None))

    def report_sections(self) -> Sequence[Section[RunResult]]:
        from slidebox_plugins.scanners.volumes.report import sections  # matplotlib is slow to load

        return sections(self.with_fewer_views(), self.with_other_focus())

    def with_fewer_views(self) -> list[Scanner]:
        """With all views masked but the first, then the first two, and so on."""
        if not self.site:
            return []
        numbers = [n for n in self.numbers(self.site.layout.rig) if n not in self.masked]
        return [
            evolve(self, masked=(*self.masked, *numbers[count:]), focus=None)
            for count in range(1, len(numbers) + 1)
        ]

    def with_other_focus(self) -> list[Scanner]:
        """With no focus of attention, then with ever stricter ones."""
        if not (self.focus and self.site and (finder := self.site.finder)):
            return []
        span = finder.threshold - finder.score_floor
        cuts = {finder.score_floor + share * span for share in (0, 1, 1.5, 2)}
        focuses = [evolve(self.focus, threshold=c) for c in sorted({*cuts, self.focus.cut(finder)})]
        return [evolve(self, focus=focus) for focus in (None, *focuses)]

    def open(self, image: Any, window: Window, descriptor: Descriptor) -> Scene:
        frames, cameras = read_views(image, self.site.layout.rig if self.site else None)
        frames, cameras = set_upright(frames, cameras, self.site.layout.rolls if self.site else ())
        return Instant(self, image, frames, cameras, Ladder(window, descriptor, self.scale_step))

    def numbers(self, rig: Rig) -> Sequence[int]:
        """The cameras that a row has a part for."""
        if (last := max((*self.views, *self.masked), default=0)) > len(rig.cameras):
            raise SlideboxError(
                f"The scanner names camera {last}, but there are only {len(rig.cameras)}."
            )
        return self.views or range(1, len(rig.cameras) + 1)

    def volumes(self, layout: Layout) -> Boxes:
        return grid(layout, self.step or min(layout.size[:2]) / 2, self.volume == "box")

    def search(self, instant: Instant) -> Search:
        key = instant.site.layout, instant.cameras, instant.ladder.window, instant.ladder.stride
        search = self._searches.get(key)
        if search is None or search.ladder != instant.ladder:
            least = self._least_views(sum(map(bool, instant.scored)))
            boxes = self.volumes(instant.site.layout)
            search = Search.of(
                boxes, instant.cameras, instant.scored, instant.ladder, self.visible, least
            )
            if len(self._searches) >= CACHED_SEARCHES:
                self._searches.clear()
            self._searches[key] = search
        return search

    def _least_views(self, unmasked: int) -> int:
        return max(1, min(self.min_views, unmasked))


@frozen(eq=False)
class Instant(Scene):
    settings: SlidingBox
    source: Any
    frames: Sequence[Array]
    cameras: tuple[Camera, ...]
    """At the size of the frames."""
    ladder: Ladder

    @cached_property
    def site(self) -> Site:
        settings = self.settings
        alone = [Sample("", self.source)]
        return settings.site or Site(Layout.of(alone, settings.region, settings.size))

    @cached_property
    def numbers(self) -> Sequence[int]:
        return self.settings.numbers(self.site.layout.rig)

    @cached_property
    def scored(self) -> list[Camera | None]:
        return [None if n in self.settings.masked else self.cameras[n - 1] for n in self.numbers]

    @cached_property
    def pictures(self) -> list[Picture]:
        colour = self.ladder.descriptor.uses_colour
        return [Picture(self.frames[number - 1], colour) for number in self.numbers]

    def regions(self, min_size: float | None, max_size: float | None) -> Sequence[Region]:
        if min_size or max_size:
            raise SlideboxError("A sliding box has one size, so it takes no min_size or max_size.")
        search, focus, finder = self.settings.search(self), self.settings.focus, self.site.finder
        if not (focus and finder):
            return [partial(self._describe, *batch) for batch in search.whole]
        hits = [
            finder.detect(frame, focus.cut(finder), *heights, threads=1).boxes
            if heights
            else np.empty((0, 4))
            for frame, heights in zip(self.frames, search.heights, strict=True)
        ]
        points = focus.points(self.cameras, hits, np.array(self.site.layout.size))
        batches = search.batches(search.near(points, focus.reach))
        return [partial(self._describe, *batch) for batch in batches]

    def rows(self, boxes: Boxes, mirror: bool = False) -> Floats:
        length = self.ladder.descriptor.length(self.ladder.window)
        rows = np.zeros((len(boxes), len(self.scored), length), np.float32)
        for view, (camera, picture) in enumerate(zip(self.scored, self.pictures, strict=True)):
            sight = Sight.of(camera, boxes, self.ladder, self.settings.visible)
            rows[sight.seen, view] = self.ladder.cut(picture, sight.places[sight.seen], mirror)
        return rows.reshape(len(boxes), len(self.scored) * length)

    def random_boxes(self, count: int, rng: np.random.Generator) -> Boxes:
        boxes = self.settings.search(self).boxes
        return boxes[rng.choice(len(boxes), min(count, len(boxes)), replace=False)]

    def _describe(self, boxes: Boxes, plans: list[Plan]) -> Windows:
        parts = [plan.features(p) for plan, p in zip(plans, self.pictures, strict=True)]
        return Windows(SideBySide(parts), lambda indices: boxes[indices])
