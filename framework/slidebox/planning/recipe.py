"""Recipe: from labelled images to a spec that suits them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from slidebox.core.component import Component
from slidebox.core.sample import Sample
from slidebox.detectors.staged import StagedDetector
from slidebox.specs.spec import Spec


class Recipe(Component, ABC):
    """A method that enters `slidebox train`'s choice. Validation decides between them."""

    kind = "recipe"
    cost: ClassVar[float] = 1.0
    """Roughly, of its detection. A costlier recipe is taken only if it validates better."""
    classical: ClassVar[bool] = True
    """Whether it uses no pretrained network."""

    @abstractmethod
    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        """A spec for these samples, without its data, or None if the method does not suit them.

        For samples of several classes, it counts only if one of its stages names classes.
        """

    def turning(self, samples: Sequence[Sample], degrees: float | None) -> Recipe | None:
        """Its method with a search over so many degrees each way, if it has one.

        Without `degrees`: as far as the labels' angles go, or None unless the objects seem to turn.
        """
        return None

    def cheaper(self, spec: Spec) -> Spec:
        """Its spec with less training, which is enough to compare it with others."""
        return spec

    def widened(self, detector: StagedDetector, samples: Sequence[Sample]) -> StagedDetector | None:
        """The detector, also searching down to half the size of the smallest labelled objects."""
        return None

    def describe(self, detector: StagedDetector) -> dict[str, str]:
        """Lines for `train` to print about its choices, by their headings."""
        return {}
