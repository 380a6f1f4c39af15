"""Keeps scores in order as they come and go, so that two bisections find the rank of a new score.

The ratio and the fixed scores use it, through `add`, `remove` and `rank_of`. `p_value` turns a rank into a
p-value for every kernel.

Each category has a list of its own. A list is cut into blocks with room to spare, so that adding or removing
a score shifts only part of one block. When a block is full, its list is spread out evenly again.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tcmviz.support.arrays import Floats, Ints
from tcmviz.support.compiled import at, int64, lean_kernel, step


@step
def p_value(stranger: int, tied: int, tau: float, size: int) -> float:
    """Return the p-value by Vovk's rule (6). `tied` and `size` include the new example."""
    return (stranger + (1 - tau) * tied) / size


class SortedScores(NamedTuple):
    """A sorted list of scores for each category, in arrays that a kernel can change."""

    scores: Floats
    """All the blocks, one after another. Each is filled from its front, in ascending order."""
    block_size: int
    filled: NDArray[np.int32]
    """For each block, how many scores it holds."""
    earlier: NDArray[np.int32]
    """For each block, how many scores the earlier blocks of its list hold."""
    ceilings: Floats
    """For each block, a number that none of its scores is above, and none of the next block's is below."""
    first_block: Ints
    """For each category, the first block of its list."""
    blocks_used: Ints
    """For each category, how many blocks its list takes up at present."""
    sizes: Ints
    """For each category, how many scores its list holds."""

    @classmethod
    def empty(cls, capacities: Ints) -> Self:
        """Make room for this many scores of each category."""
        # About √n blocks of about √n scores keep both the shifting and the counting short.
        half = max(int(capacities.max() ** 0.5 / 3), 4)
        first_block = np.append(0, np.cumsum(capacities // half + 1))
        blocks = first_block[-1]
        filled, earlier = np.zeros((2, blocks), dtype=np.int32)
        used, sizes = np.zeros((2, len(capacities)), dtype=np.int64)
        room = np.empty(2 * half * blocks)
        ranking = cls(room, 2 * half, filled, earlier, np.empty(blocks), first_block[:-1], used, sizes)
        ranking.clear()
        return ranking

    def clear(self) -> None:
        self.filled[self.first_block], self.ceilings[self.first_block] = 0, np.inf
        self.blocks_used[:], self.sizes[:] = 1, 0


@step
def _first_not_below(values: Floats, start: int, count: int, score: float) -> int:
    """Find the first of the `count` ascending values from `start` that is not below `score`, or their end."""
    while count > 1:
        half = count >> 1
        start += half * (values[at(start + half - 1)] < score)
        count -= half
    return start + (count == 1 and values[at(start)] < score)


@step
def _block_for(ranking: SortedScores, category: int, score: float) -> int:
    """Find the first block that can hold this score."""
    first, used = ranking.first_block[category], ranking.blocks_used[category]
    return _first_not_below(ranking.ceilings, first, used - 1, score)


@step
def _place_in(ranking: SortedScores, block: int, score: float) -> int:
    """Count the scores of a block that are below this one."""
    start = block * ranking.block_size
    return _first_not_below(ranking.scores, start, int64(ranking.filled[at(block)]), score) - start


@step
def rank_of(ranking: SortedScores, category: int, score: float) -> tuple[int, int]:
    """Count the scores of a category that are above this one, and those that equal it."""
    block = _block_for(ranking, category, score)
    return _rank_at(ranking, category, score, block, _place_in(ranking, block, score))


@step
def rank_each(ranking: SortedScores, categories: Ints, scores: Floats, ranks: Ints) -> None:
    """Do what `rank_of` does for several scores, several times faster.

    `ranks` has a column for each score, and may have more. Its first two rows receive the counts, and a third
    is scratch space.
    """
    starts, counts, blocks = ranks[0, : len(scores)], ranks[1, : len(scores)], ranks[2, : len(scores)]
    for i, category in enumerate(categories):
        blocks[i], counts[i] = ranking.first_block[at(category)], ranking.blocks_used[at(category)] - 1
    _bisect_together(ranking.ceilings, blocks, counts, scores)
    for i, block in enumerate(blocks):
        starts[i], counts[i] = block * ranking.block_size, ranking.filled[at(block)]
    _bisect_together(ranking.scores, starts, counts, scores)
    for i, block in enumerate(blocks):
        place = starts[i] - block * ranking.block_size
        ranks[0, i], ranks[1, i] = _rank_at(ranking, categories[i], scores[i], block, place)


@step
def _bisect_together(values: Floats, starts: Ints, counts: Ints, scores: Floats) -> None:
    """Bisect for several scores in step with each other, so that they share their waits for memory.

    Each search covers `counts` values from its entry of `starts`, where its result is left.
    """
    longest = 0
    for count in counts:
        longest = max(longest, count)
    while longest > 1:
        for i in range(len(scores)):
            half = counts[i] >> 1
            starts[i] += half * (values[at(starts[i] + half)] < scores[i])
            counts[i] -= half
        longest -= longest >> 1
    for i in range(len(scores)):
        starts[i] += counts[i] * (values[at(starts[i])] < scores[i])


@step
def _rank_at(ranking: SortedScores, category: int, score: float, block: int, place: int) -> tuple[int, int]:
    """Finish `rank_of`, once the first place that can hold the score has been found."""
    below = up_to = ranking.earlier[at(block)] + place
    is_inside = place < ranking.filled[at(block)]
    following = (
        ranking.scores[at(block * ranking.block_size + place)] if is_inside else ranking.ceilings[block]
    )
    if score == np.inf:
        up_to = ranking.sizes[category]
    elif following == score:
        above = np.nextafter(score, np.inf)
        block = _block_for(ranking, category, above)
        up_to = ranking.earlier[at(block)] + _place_in(ranking, block, above)
    return ranking.sizes[category] - up_to, up_to - below


@lean_kernel
def _spread_out(ranking: SortedScores, category: int) -> None:
    """Leave every block of a list half full, by closing up its scores and then moving them apart."""
    first, size, half = ranking.first_block[category], ranking.sizes[category], ranking.block_size >> 1
    scores = ranking.scores[first * ranking.block_size :]
    for block in range(ranking.blocks_used[category]):
        source, target = block * ranking.block_size, ranking.earlier[first + block]
        for place in range(ranking.filled[first + block]):
            scores[at(target + place)] = scores[at(source + place)]
    used = ranking.blocks_used[category] = (size + half - 1) // half
    for block in range(used - 1, -1, -1):
        count = min(half, size - block * half)
        ranking.filled[first + block], ranking.earlier[first + block] = count, block * half
        ranking.ceilings[first + block] = scores[block * half + count - 1] if block < used - 1 else np.inf
        for place in range(count - 1, -1, -1):
            scores[at(2 * block * half + place)] = scores[at(block * half + place)]


@step
def _recount(ranking: SortedScores, category: int, block: int, change: int) -> None:
    """Update the counts after a block has gained a score (+1) or lost one (−1)."""
    ranking.filled[block] += change
    ranking.sizes[category] += change
    for later in range(at(block + 1), at(ranking.first_block[category] + ranking.blocks_used[category])):
        ranking.earlier[later] += np.int32(change)


@lean_kernel
def add(ranking: SortedScores, category: int, score: float) -> None:
    """Put a score into the list of a category."""
    while True:
        block = _block_for(ranking, category, score)
        if ranking.ceilings[block] == score:  # Equal scores take turns at the blocks that they span.
            last = ranking.first_block[category] + ranking.blocks_used[category] - 1
            if score < np.inf:
                last = _block_for(ranking, category, np.nextafter(score, np.inf))
            block += ranking.sizes[category] % (last - block + 1)
        if ranking.filled[block] < ranking.block_size:
            break
        _spread_out(ranking, category)
    start = block * ranking.block_size
    moved = ranking.scores[start + _place_in(ranking, block, score) : start + ranking.filled[block] + 1]
    for place in range(len(moved) - 1, 0, -1):
        moved[at(place)] = moved[at(place - 1)]
    moved[0] = score
    _recount(ranking, category, block, int64(1))


@lean_kernel
def remove(ranking: SortedScores, category: int, score: float) -> None:
    """Take out one score with this value, which the list must hold."""
    for block in range(_block_for(ranking, category, score), len(ranking.filled)):
        place = _place_in(ranking, block, score)
        if place < ranking.filled[block]:
            break
    start = block * ranking.block_size
    moved = ranking.scores[start + place : start + ranking.filled[block]]
    for place in range(len(moved) - 1):
        moved[place] = moved[place + 1]
    _recount(ranking, category, block, int64(-1))
