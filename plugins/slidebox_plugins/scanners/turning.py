"""A scan over angles that can be trained."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from attrs import frozen

from slidebox import Sample, parameter
from slidebox.components import TurningScanner
from slidebox_plugins.scanners.poses import along_edges, long_side_up

type Pose = Literal["labelled", "long-side", "edges"]


@frozen(kw_only=True)
class Turning(TurningScanner):
    """Runs an upright scanner at a few angles, and gives turned boxes."""

    name = "turning"
    example: ClassVar[dict[str, Any]] = {"scanner": "pyramid"}

    pose: Pose = parameter(
        "labelled",
        "A training object's angle: as labelled, or else 0; that of its box's long side; "
        "or, for upright boxes around objects at all angles, that of its edges.",
    )

    def posed(self, samples: Sequence[Sample]) -> Sequence[Sample]:
        posed = super().posed(along_edges(samples) if self.pose == "edges" else samples)
        return posed if self.pose == "labelled" else list(map(long_side_up, posed))
