"""Recipe: from labelled images to a spec that suits them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from slidebox.core.component import Component
from slidebox.core.sample import Sample
from slidebox.specs.spec import Spec

FEW_IMAGES = 40
"""With fewer that show the object, none can be spared for good."""


def are_few(samples: Sequence[Sample]) -> bool:
    """Whether too few images show the object to hold some back for good."""
    return sum(bool(len(sample.objects)) for sample in samples) < FEW_IMAGES


class Recipe(Component, ABC):
    """A method that enters `slidebox train`'s choice. Validation decides between them."""

    kind = "recipe"
    cost: ClassVar[float] = 1.0
    """Roughly, of its detection. Where validation can't tell recipes apart, the cheapest wins."""

    @abstractmethod
    def spec(self, samples: Sequence[Sample]) -> Spec | None:
        """A spec for these samples, without its data, or None if the method does not suit them."""
