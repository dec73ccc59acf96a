from typing import Any, Literal

import pytest
from attrs import frozen

import slidebox
from slidebox.support.hints import field_types

type Side = Literal["left", "right"]
type Pair[Item] = tuple[Item, Item]
type Tree = int | tuple[Tree, ...]


@frozen
class Table:
    sides: Pair[Side] | None = None
    nested: Pair[Pair[int]] = (0, 0), (0, 0)
    tree: Tree = 0


def test_aliases_are_replaced_at_any_depth():
    assert field_types(Table) == {
        "sides": tuple[Literal["left", "right"], Literal["left", "right"]] | None,
        "nested": tuple[tuple[int, int], tuple[int, int]],
        "tree": int | tuple[Any, ...],
    }


def test_a_table_is_checked_through_its_aliases():
    assert slidebox.structure({"sides": ["left", "right"]}, Table).sides == ("left", "right")
    with pytest.raises(slidebox.SlideboxError, match=r"sides\[1]: cannot be 'up'"):
        slidebox.structure({"sides": ["left", "up"]}, Table)
