"""The one way to part data for validation: a group is never on both sides."""

from collections.abc import Sequence

import numpy as np

from slidebox.support.arrays import Indices, Mask


def _in_order(groups: Indices, positive: Mask) -> tuple[Indices, Indices]:
    """The groups that show the object, and the others."""
    shown = np.unique(groups[positive])
    return shown, np.setdiff1d(groups, shown)


def folds(groups: Indices, positive: Mask, count: int) -> list[Mask]:
    """Up to `count` parts to hold out in turn. Groups are dealt so that each gets some objects."""
    shown, others = _in_order(groups, positive)
    count, order = min(count, len(shown)), np.append(shown, others)
    return [np.isin(groups, order[fold::count]) for fold in range(count)] if count > 1 else []


def hold_out(groups: Indices, positive: Mask, share: float, seed: Sequence[int]) -> Mask:
    """About this share of the items with objects and of those without, but never all of either."""
    held = np.zeros(len(groups), np.bool_)
    for kind in _in_order(groups, positive):
        order = np.random.default_rng(seed).permutation(kind)
        totals = np.bincount(groups)[order].cumsum()
        if share and len(kind) > 1:
            count = np.abs(totals[:-1] - round(totals[-1] * share)).argmin() + 1
            held |= np.isin(groups, order[:count])
        if not held.any():
            break  # background alone validates nothing
    return held
