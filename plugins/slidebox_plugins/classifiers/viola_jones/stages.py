"""Running a cascade over an image, a vector of neighbouring windows at a time.

Each stage takes a list of vectors: where each starts, and a bit for each window still alive.
After a stage the survivors are packed into as few vectors as cover them. Within a stage, a node is
applied to a batch of vectors, so that its corners and weights stay in registers.
"""

from typing import NamedTuple

import numpy as np

from slidebox import Array, Floats, Indices, inner_kernel, kernel, lanes
from slidebox.kernels import Lanes, scratch
from slidebox_plugins.classifiers.viola_jones.integers import (
    as_bits,
    in_subset,
    rectangle_sum,
    trailing_zeros,
)
from slidebox_plugins.classifiers.viola_jones.integrals import contrast_scales, integrals

BATCH = 32
SLOT = BATCH * lanes.COUNT
ALL = (1 << lanes.COUNT) - 1
EVEN = 0x5555


class Nodes(NamedTuple):
    """A cascade's checked arrays. Haar has no `subsets`; LBP no `weights` or `thresholds`."""

    stage_ends: Array
    stage_thresholds: Floats
    links: Array
    leaves: Floats
    corners: Array
    weights: Floats
    thresholds: Floats
    subsets: Array
    tree_size: int
    tilted: bool


@inner_kernel
def _four(places: Indices, first: int) -> tuple[int, int, int, int]:
    return places[first], places[first + 1], places[first + 2], places[first + 3]


@inner_kernel
def _descend(
    values: Floats, at: int, left: Lanes, links: tuple[int, int, int], leaves: tuple[float, float]
) -> None:
    """Give a node the value of the child that each window goes to. Roots add up in slot 0."""
    own, first, second = links
    value = lanes.where(
        left,
        lanes.load(values, first * SLOT + at) if first else lanes.full(leaves[0]),
        lanes.load(values, second * SLOT + at) if second else lanes.full(leaves[1]),
    )
    lanes.store(values, own * SLOT + at, value if own else value + lanes.load(values, at))


@inner_kernel
def _haar_node(
    sums: Array,
    starts: Indices,
    places: Indices,
    scales: Floats,
    values: Floats,
    nodes: Nodes,
    node: int,
    links: tuple[int, int, int],
    has_third: bool,
) -> None:
    first, second, third = _four(places, 0), _four(places, 4), _four(places, 8)
    weights = nodes.weights[node, 0], nodes.weights[node, 1], nodes.weights[node, 2]
    threshold, leaves = nodes.thresholds[node], (nodes.leaves[node, 0], nodes.leaves[node, 1])
    for index in range(len(starts)):
        start, at = starts[index], index * lanes.COUNT
        feature = weights[0] * rectangle_sum(sums, start, first)
        feature += weights[1] * rectangle_sum(sums, start, second)
        if has_third:
            feature += weights[2] * rectangle_sum(sums, start, third)
        _descend(values, at, feature * lanes.load(scales, at) < threshold, links, leaves)


@inner_kernel
def _block(
    sums: Array, start: int, upper: tuple[int, ...], lower: tuple[int, ...], column: int
) -> Lanes:
    corners = upper[column], upper[column + 1], lower[column], lower[column + 1]
    return rectangle_sum(sums, start, corners)


@inner_kernel
def _lbp_node(
    sums: Array,
    starts: Indices,
    places: Indices,
    values: Floats,
    nodes: Nodes,
    node: int,
    links: tuple[int, int, int],
) -> None:
    top, upper, lower = _four(places, 0), _four(places, 4), _four(places, 8)
    bottom, leaves = _four(places, 12), (nodes.leaves[node, 0], nodes.leaves[node, 1])
    for index in range(len(starts)):
        start = starts[index]
        middle = _block(sums, start, upper, lower, 1)
        # A bit for each block that is no darker than the middle, clockwise from the top left.
        code = lanes.where(_block(sums, start, top, upper, 0) < middle, 0, 128)
        code += lanes.where(_block(sums, start, top, upper, 1) < middle, 0, 64)
        code += lanes.where(_block(sums, start, top, upper, 2) < middle, 0, 32)
        code += lanes.where(_block(sums, start, upper, lower, 2) < middle, 0, 16)
        code += lanes.where(_block(sums, start, lower, bottom, 2) < middle, 0, 8)
        code += lanes.where(_block(sums, start, lower, bottom, 1) < middle, 0, 4)
        code += lanes.where(_block(sums, start, lower, bottom, 0) < middle, 0, 2)
        code += lanes.where(_block(sums, start, upper, lower, 0) < middle, 0, 1)
        _descend(values, index * lanes.COUNT, in_subset(nodes.subsets, node, code), links, leaves)


@inner_kernel
def _apply(
    sums: Array,
    starts: Indices,
    places: Indices,
    scales: Floats,
    values: Floats,
    nodes: Nodes,
    node: int,
) -> None:
    """Each call with constants becomes a loop of its own, without the tests."""
    links = nodes.links[node, 0] + 0, nodes.links[node, 1] + 0, nodes.links[node, 2] + 0
    is_stump = links[0] + links[1] + links[2] == 0
    if len(nodes.subsets):
        _lbp_node(sums, starts, places, values, nodes, node, links)
    elif nodes.weights[node, 2]:
        _haar_node(sums, starts, places, scales, values, nodes, node, links, True)
    elif is_stump:
        _haar_node(sums, starts, places, scales, values, nodes, node, (0, 0, 0), False)
    else:
        _haar_node(sums, starts, places, scales, values, nodes, node, links, False)


@inner_kernel
def _skipped(failed: int, carried: int) -> int:
    """The windows that follow one which failed and was not itself skipped."""
    failed &= ~carried
    # Adding a run's first bit clears the run. In each run, every other window is looked at.
    from_even = failed & ~(failed + (failed & ~(failed << 1) & EVEN))
    return (from_even & EVEN | failed & ~from_even & ~EVEN) << 1 | carried


@inner_kernel
def _pack(starts: Indices, alive: Indices, count: int) -> int:
    """Start each vector at a living window, and move into it those of the next that it covers."""
    packed, start, bits = 0, -lanes.COUNT, 0
    for index in range(count):
        own_start, own = starts[index], alive[index]
        shift = min(own_start - start, lanes.COUNT)
        bits |= own << shift & ALL
        own &= ~(ALL >> shift)
        starts[packed], alive[packed] = start, bits
        # Without branches, which would be mispredicted.
        packed += (own != 0) & (bits != 0)
        gap = trailing_zeros(own | 1 << lanes.COUNT)
        start, bits = own_start + gap if own else start, own >> gap if own else bits
    starts[packed], alive[packed] = start, bits
    return packed + (bits != 0)


@kernel
def run_stages(
    image: Array, size: tuple[int, int], stride: int, nodes: Nodes, skip: bool
) -> Floats:
    """The score of each window that fits in the image, as (rows, columns)."""
    is_haar = len(nodes.subsets) == 0
    rows = (image.shape[0] - size[1]) // stride + 1
    columns = (image.shape[1] - size[0]) // stride + 1
    tables = integrals(image, stride, is_haar, nodes.tilted)
    all_scales = contrast_scales(tables, size, rows) if is_haar else np.empty(0, np.float32)

    count, most = 0, rows * (columns // lanes.COUNT + 1) + 1
    starts, alive = np.empty(most, np.int64), np.empty(most, np.int64)
    for row in range(rows):
        for column in range(0, columns, lanes.COUNT):
            start, bits = row * tables.pitch + column, (1 << min(columns - column, lanes.COUNT)) - 1
            if is_haar:
                bits &= as_bits(lanes.load(all_scales, start) > 0)
            starts[count], alive[count] = start, bits
            count += bits != 0

    scores = np.full((rows, columns), -np.inf, np.float32)
    places = np.empty((len(nodes.corners), nodes.corners.shape[1]), np.int64)
    values, scales = scratch(nodes.tree_size * SLOT), scratch(SLOT)
    first = carried = carried_to = 0
    for stage, end in enumerate(nodes.stage_ends):
        if count == 0:
            break
        for node in range(first, end):
            corners, own = nodes.corners[node], places[node]
            for corner in range(len(own)):
                x, y = np.uint64(corners[corner, 0]), np.uint64(corners[corner, 1])
                own[corner] = tables.across[x] + tables.down[y] + corners[corner, 2] * tables.length
        for done in range(0, count, BATCH):
            batch = starts[done : min(done + BATCH, count)]
            _sum_leaves(tables.sums, batch, places, all_scales, scales, values, nodes, first, end)
            for index, start in enumerate(batch):
                total = lanes.load(values, index * lanes.COUNT)
                failed = alive[done + index] & as_bits(total < nodes.stage_thresholds[stage])
                if skip and stage == 0:
                    skipped = _skipped(failed, carried if start == carried_to else 0)
                    failed |= skipped
                    carried, carried_to = skipped >> lanes.COUNT, start + lanes.COUNT
                alive[done + index] &= ~failed
                for lane in range(lanes.COUNT if end == len(places) else 0):
                    if alive[done + index] >> lane & 1:
                        row, column = divmod(start + lane, tables.pitch)
                        scores[row, column] = values[index * lanes.COUNT + lane]
        first, count = end, _pack(starts, alive, count)
    return scores


@inner_kernel
def _sum_leaves(
    sums: Array,
    starts: Indices,
    places: Indices,
    all_scales: Floats,
    scales: Floats,
    values: Floats,
    nodes: Nodes,
    first: int,
    end: int,
) -> None:
    """One stage on one batch. Its sums are left at the start of `values`."""
    for index in range(len(starts)):
        lanes.store(values, index * lanes.COUNT, lanes.full(0))
        if len(all_scales):
            lanes.store(scales, index * lanes.COUNT, lanes.load(all_scales, starts[index]))
    for node in range(end - 1, first - 1, -1):  # children before their parents
        _apply(sums, starts, places[node], scales, values, nodes, node)
