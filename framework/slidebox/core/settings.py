"""The tables of a spec that say how training examples are gathered."""

from typing import Literal

from attrs import Factory, frozen

from slidebox.core.component import parameter


@frozen
class Augmentation:
    """Changes to jittered copies and to negatives, by up to these amounts. For 2D images."""

    rotation: float = parameter(0.0, "In degrees.", at_least=0, at_most=180)
    stretch: float = parameter(0.0, "Of the width, as a share.", at_least=0, at_most=1)
    blur: float = parameter(
        0.0, "1 halves the resolution. Half the copies stay sharp.", at_least=0, at_most=4
    )
    lighting: float = parameter(0.0, "Of gamma and contrast, as a share.", at_least=0, at_most=4)
    noise: float = parameter(
        0.0, "As a share of the patch's contrast. Half the copies get none.", at_least=0, at_most=4
    )
    negatives: float = parameter(
        0.6,
        "The share of the negatives that are changed too, at most that of the positives.",
        at_least=0,
        at_most=1,
    )
    grey: float = parameter(
        0.0,
        "The share of all training images that lose their colour.",
        at_least=0,
        at_most=1,
    )
    faded: float = parameter(
        0.0, "The share of all training images that are made dim or hazy.", at_least=0, at_most=1
    )

    @property
    def warps(self) -> bool:
        """Whether any change needs the pixels resampled or relit."""
        return any((self.rotation, self.stretch, self.blur, self.lighting, self.noise))


@frozen
class Training:
    """How examples are gathered."""

    mirror: bool = parameter(True, "Also learn each object's mirror image.")
    jitter: int = parameter(0, "Moved and resized copies of each object.", at_least=0, at_most=1000)
    shift: float = parameter(
        0.05, "The largest move, as a share of the box's shorter side.", at_least=0, at_most=1
    )
    zoom: float = parameter(0.04, "The largest change of size, as a share.", at_least=0, at_most=1)
    augment: Augmentation = parameter(Factory(Augmentation), "Further changes to the copies.")
    max_positives: int = parameter(20_000, "Copies are dropped first to meet this.", at_least=1)
    random_negatives: int | Literal["balanced"] = parameter(
        5000,
        "Negatives for the first fit; balanced takes as many as there are positives.",
        at_least=1,
    )
    rounds: int = parameter(
        3, "Rounds of hard negatives; one that finds none ends them.", at_least=0, at_most=100
    )
    until_no_gain: bool = parameter(
        False, "End the rounds when validation stops improving, and keep the best."
    )
    per_image: int = parameter(50, "Hard negatives from one image in one round.", at_least=1)
    spacing: float = parameter(
        1.0,
        "Hard negatives overlap each other by at most this IoU; lower is more varied.",
        at_least=0,
        at_most=1,
    )
    parts: bool = parameter(False, "Where background is off, still mine inside the objects.")
    per_round: int = parameter(5000, "Hard negatives in one round.", at_least=1)
    max_negatives: int = parameter(15_000, "The easiest are dropped to meet this.", at_least=1)
    negative_overlap: float = parameter(
        0.3, "A window is background if its IoU with every object is lower.", above=0, at_most=1
    )
