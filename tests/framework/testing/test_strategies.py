from typing import Literal

import pytest
from attrs import frozen
from hypothesis import find, given, settings

import slidebox
from slidebox import parameter
from slidebox.registry import installed
from slidebox.testing import components, images, scored_boxes


@frozen
class Knobs(slidebox.Suppressor):
    name = "greedy"  # taken by a built-in, which the strategy must neither use nor disturb

    count: int = parameter(8, at_least=1)
    share: float | Literal["auto"] = parameter("auto", above=0, below=1)
    pair: tuple[int, int] = parameter((2, 100))
    inner: tuple[slidebox.Descriptor, ...] = parameter(())

    def check(self, pipeline):
        if self.count % 2:
            raise ValueError("must be even.")

    def suppress(self, boxes, scores):
        return boxes, scores


@given(components(Knobs))
def test_parameters_stay_near_their_defaults_and_pass_the_check(knobs):
    assert knobs.count in range(4, 17, 2)
    assert knobs.pair[0] <= 4 < 50 <= knobs.pair[1]
    assert installed().entry("suppressor", "greedy").package == "slidebox"


@pytest.mark.parametrize("key", ["count", "share", "pair", "inner"])
def test_every_type_of_parameter_varies(key):
    search = settings(max_examples=200, phases=["generate"])
    find(components(Knobs), lambda k: getattr(k, key) != getattr(Knobs(), key), settings=search)


@given(images((5, 3), colour=True))
def test_images_have_the_size_asked_for(image):
    assert (image.shape, image.dtype) == ((3, 5, 3), "uint8")


@given(scored_boxes(3, min_count=1))
def test_boxes_are_sound(hits):
    boxes, scores = hits
    assert boxes.shape == (len(scores), 6)
    assert slidebox.boxes.sizes(boxes).min() > 0
