"""A k-d tree, which shortlists members without a pass over all of them.

A point is an object with its σ as a last coordinate, which tells copies of one object apart. Each shelf has
its own tree, laid out as a heap: node 1 is the root, and the children of node i are 2i and 2i + 1.
"""

from typing import NamedTuple, Self

import numpy as np

from tcmviz.predictors.measure import Examples
from tcmviz.predictors.pairs.bounds import ROUND_DOWN, UNDERFLOW, Singles
from tcmviz.predictors.pairs.shortlist import MemberSlots, Shortlist, cutoff_for, remoteness, shelves_of
from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import int64, lean_kernel, step

FEWEST_MEMBERS = 10_000
"""For a tree to pay in the plane. Each further feature doubles it, unless the objects are mostly copies."""

_MOST_FEATURES = 32
_SAMPLE, _FEW_DISTINCT = 1_000, 100
_LEAF_SIZE = 32
_SIGMA_WEIGHT = 1e-200  # So that only copies of one object are split by σ.


class MemberTree(NamedTuple):
    """Every example that may join has its leaf from the start. A box holds only those that have joined."""

    first_leaves: Ints
    """By shelf, and then the number of leaves. A shelf's nodes start at twice that."""
    leaf_of: Ints
    """By example, counted within its shelf."""
    boxes: Floats
    """By node: the lowest corner and the highest."""
    reach: Singles
    """By node: no less than that of any member below it."""
    sizes: Ints
    slots: Ints
    points: Floats
    """These three are by leaf."""
    remoteness: Singles
    """Room, alongside the shortlist."""
    pending: Ints
    pending_remoteness: Singles
    """Room for the nodes still to visit, the nearest last."""

    @classmethod
    def empty(cls, leaf_of: Ints, leaf_counts: list[int], features: int) -> Self:
        """Make a tree with this many leaves for each shelf. Each number is a power of two."""
        first_leaves = np.cumsum([0, *leaf_counts])
        count = first_leaves[-1]
        tree = cls(
            first_leaves,
            leaf_of,
            boxes=np.empty((2 * count, 2, features + 1)),
            reach=np.empty(2 * count, dtype=np.float32),
            sizes=np.empty(count, dtype=np.int64),
            slots=np.empty((count, _LEAF_SIZE), dtype=np.int64),
            points=np.empty((count, _LEAF_SIZE, features + 1)),
            remoteness=np.empty(len(leaf_of), dtype=np.float32),
            pending=np.empty(count, dtype=np.int64),
            pending_remoteness=np.empty(count, dtype=np.float32),
        )
        tree.clear()
        return tree

    def clear(self) -> None:
        self.boxes[:, 0], self.boxes[:, 1], self.reach[:], self.sizes[:] = np.inf, -np.inf, -np.inf, 0


class _Probe(NamedTuple):
    features: Floats
    sigma: float
    scale: float


NO_TREE = MemberTree.empty(np.empty(0, dtype=np.int64), [1], 0)


def _pays(objects: Floats, member_count: int) -> bool:
    features = objects.shape[1]
    if member_count < FEWEST_MEMBERS or features > _MOST_FEATURES:
        return False
    few_features = member_count >= FEWEST_MEMBERS * 2 ** (features - 2)
    return few_features or len(np.unique(objects[:: len(objects) // _SAMPLE + 1], axis=0)) <= _FEW_DISTINCT


def tree_for(examples: Examples, may_join: Ints, shelf_count: int, scale: float) -> MemberTree:
    """Make an empty tree for these examples, or return `NO_TREE` if a pass over all members is as quick."""
    if not _pays(examples.objects, len(may_join)):
        return NO_TREE
    points = np.column_stack([examples.objects * scale, examples.sigma * _SIGMA_WEIGHT])
    shelves, leaf_of, leaf_counts = (
        shelves_of(examples, may_join, shelf_count),
        np.zeros_like(examples.labels),
        [],
    )
    for shelf in range(shelf_count):
        own = may_join[shelves == shelf]
        leaf_of[own] = _leaves_of(points[own])
        leaf_counts.append(int(leaf_of[own].max(initial=0)) + 1)
    return MemberTree.empty(leaf_of, leaf_counts, examples.objects.shape[1])


def _leaves_of(points: Floats) -> Ints:
    """Halve scipy's order as its own tree does. Any order would give the same p-values, but more slowly."""
    from scipy.spatial import KDTree

    edges = np.array([0, len(points)])
    while np.diff(edges).max() > _LEAF_SIZE:
        edges = np.union1d(edges, (edges[:-1] + edges[1:]) // 2)
    leaves = np.empty(len(points), dtype=np.int64)
    leaves[KDTree(points).indices] = np.repeat(np.arange(len(edges) - 1), np.diff(edges))
    return leaves


@step
def _remoteness_of(low: Floats, high: Floats, probe: _Probe) -> float:
    """That of the nearest point in a box. The sum is that of `measure_each`, so rounding keeps it least."""
    square = 0.0
    for feature, value in enumerate(probe.features):
        square += max(low[feature] - value, value - high[feature], 0.0) ** 2
    return remoteness(square, max(low[-1] - probe.sigma, probe.sigma - high[-1], 0.0), probe.scale)


@step
def _queue(tree: MemberTree, waiting: int, node: int, away: float) -> None:
    nodes, others = tree.pending, tree.pending_remoteness
    while waiting and others[waiting - 1] < away:
        nodes[waiting], others[waiting] = nodes[waiting - 1], others[waiting - 1]
        waiting -= 1
    nodes[waiting], others[waiting] = node, away


@step
def _set_reach(reach: Singles, node: int, value: float) -> None:
    while node and reach[node] != value:
        reach[node] = value
        node, value = node >> 1, max(value, reach[node ^ 1])


@lean_kernel
def add_member(tree: MemberTree, slots: MemberSlots, shelf: int, new_object: Floats, sigma: float) -> None:
    """Add the next member of a shelf. Its reach is not yet known, so the next search will visit its leaf."""
    first, end = tree.first_leaves[shelf], tree.first_leaves[shelf + 1]
    slot = slots.starts[shelf] + slots.taken[shelf]
    leaf, node = first + tree.leaf_of[slots.example[slot]], end - first + tree.leaf_of[slots.example[slot]]
    point, tree.slots[leaf, tree.sizes[leaf]] = tree.points[leaf, tree.sizes[leaf]], slot
    tree.sizes[leaf] += 1
    for feature, value in enumerate(new_object):
        point[feature] = value
    point[-1] = sigma
    _set_reach(tree.reach[2 * first :], node, np.inf)
    while node:
        low, high = tree.boxes[2 * first + node, 0], tree.boxes[2 * first + node, 1]
        for axis, value in enumerate(point):
            low[axis], high[axis] = min(low[axis], value), max(high[axis], value)
        node >>= 1


@step
def _list_leaf(
    tree: MemberTree, leaf: int, reach: Singles, probe: _Probe, cutoff: float, listed: Ints, length: int
) -> tuple[int, float]:
    """The list's new length, and the greatest reach in the leaf."""
    greatest = -np.inf
    for place in range(tree.sizes[leaf]):
        slot, point = tree.slots[leaf, place], tree.points[leaf, place]
        listed[length], tree.remoteness[length] = slot, _remoteness_of(point, point, probe)
        length += tree.remoteness[length] <= max(cutoff, reach[slot])
        greatest = max(greatest, reach[slot])
    return length, greatest


@step
def _list_shelf(
    tree: MemberTree, shelf: int, slots: MemberSlots, probe: _Probe, k: int, listed: Ints, minima: Singles
) -> tuple[int, float]:
    """The list's length, and the cutoff. Visiting the nearest node first makes the cutoff fall quickly."""
    first, leaves = tree.first_leaves[shelf], tree.first_leaves[shelf + 1] - tree.first_leaves[shelf]
    boxes, reach = tree.boxes[2 * first :], tree.reach[2 * first :]
    length, cutoff, next_cut = int64(0), np.inf, k
    tree.pending[0], tree.pending_remoteness[0], waiting = 1, 0, int64(1)
    while waiting:
        waiting -= 1
        node = tree.pending[waiting]
        if tree.pending_remoteness[waiting] > max(cutoff, reach[node]):
            continue
        if node < leaves:
            for child in (2 * node, 2 * node + 1):
                _queue(tree, waiting, child, _remoteness_of(boxes[child, 0], boxes[child, 1], probe))
                waiting += 1
            continue
        length, greatest = _list_leaf(tree, first + node - leaves, slots.reach, probe, cutoff, listed, length)
        _set_reach(reach, node, greatest)
        if length > next_cut:
            cutoff, next_cut = cutoff_for(tree.remoteness[:length], k, 0.0, minima), length + length // 4
    return length, cutoff


@lean_kernel
def search_tree(
    tree: MemberTree,
    shortlist: Shortlist,
    slots: MemberSlots,
    bounds: Singles,
    new_object: Floats,
    sigma: float,
    k: int,
) -> None:
    """As `make_shortlist`, but in no order. It fills in the bounds of those listed."""
    probe = _Probe(new_object, sigma, slots.scale)
    for shelf in range(len(slots.taken)):
        listed, kept = shortlist.slots[shortlist.starts[shelf] :], 0
        length, cutoff = _list_shelf(tree, shelf, slots, probe, k, listed, shortlist.minima)
        for i in range(length):
            slot = listed[i]
            listed[kept], bounds[slot] = slot, tree.remoteness[i] * ROUND_DOWN - 2 * UNDERFLOW
            kept += tree.remoteness[i] <= max(cutoff, slots.reach[slot])
        shortlist.cutoffs[shelf], shortlist.starts[shelf + 1] = cutoff, shortlist.starts[shelf] + kept
