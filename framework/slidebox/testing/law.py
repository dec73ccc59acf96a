"""What a law is, and the comparisons that laws are made of."""

import inspect
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from attrs import frozen
from hypothesis import strategies as st

from slidebox.core.window import Window
from slidebox.support.arrays import Array

THREAD_REMEDY = "Keep no buffer or other state between calls; make it inside the call."


class BrokenLaw(AssertionError):
    """A component does not behave as the rest of slidebox relies on."""


@frozen(eq=False)
class Case[Part]:
    """One example to try a law on."""

    component: Part
    """Fitted, if it is a kind that learns from images."""
    unfitted: Part
    window: Window
    data: st.DataObject
    rng: np.random.Generator


@frozen
class Law:
    """Something that every component of a kind must do, with its test and a remedy."""

    name: str
    statement: str
    remedy: str
    test: Callable[[Case[Any]], None]
    varied: bool
    """Whether it must hold for any parameters, or only for the defaults."""


def law(remedy: str, varied: bool = True) -> Callable[[Callable[[Case[Any]], None]], Law]:
    """Make a law of a function, which its name and docstring state."""

    def decorate(test: Callable[[Case[Any]], None]) -> Law:
        statement = " ".join((inspect.getdoc(test) or "").split())
        return Law(test.__name__.replace("_", "-"), statement, remedy, test, varied)

    return decorate


def require(holds: object, fault: str) -> None:
    if not holds:
        raise BrokenLaw(fault)


def require_same(got: Array, wanted: Array, what: str, tolerance: float = 2e-4) -> None:
    """Equal but for float32's rounding, which grows with the largest value."""
    require(got.shape == wanted.shape, f"{what}: the shapes are {got.shape} and {wanted.shape}.")
    slack = tolerance * np.abs(wanted[np.isfinite(wanted)]).max(initial=0)
    wrong = np.argwhere(~np.isclose(got, wanted, rtol=0, atol=slack))
    if len(wrong):
        first = tuple(wrong[0].tolist())
        raise BrokenLaw(
            f"{what}: {len(wrong)} of {got.size} values differ. "
            f"At {list(first)} they are {got[first]:.6g} and {wanted[first]:.6g}."
        )


def require_thread_safe[Item](work: Callable[[Item], Array], items: Sequence[Item]) -> None:
    alone = [work(item).copy() for item in items]
    with ThreadPoolExecutor(len(items)) as pool:
        # Results are kept as they come, so that a buffer that is handed out twice shows too.
        together = list(pool.map(work, [*items, *items]))
    for got, wanted in zip(together, alone * 2, strict=True):
        require_same(got, wanted, "On several threads and on one")
