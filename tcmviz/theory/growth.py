"""How a schedule K_n grows, and whether it meets condition (7) and Proposition 3 of Vovk (2004)."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tcmviz.experiment import Experiment
from tcmviz.predictors.schedules import Schedule
from tcmviz.support.arrays import Floats, Ints
from tcmviz.theory.promises import universality

_EXACT_EPOCHS = 120
_LATER_SAMPLES = 120


def schedule_of(experiment: Experiment) -> Schedule:
    """Return the predictor's schedule for K, or the default schedule if it has none."""
    return experiment.predictor.k_schedule or Schedule()


def universality_limit(bag_sizes: Floats) -> Floats:
    """Return √(n / ln n), the rate that condition (7) asks K to stay below, for n above 1."""
    return np.asarray(np.sqrt(bag_sizes / np.log(bag_sizes)))


@lru_cache(maxsize=8)
def staircase(schedule: Schedule, largest_bag: int) -> tuple[Ints, Ints, int]:
    """Return bag sizes, the K at each, and how many of those sizes are the starts of epochs.

    An epoch is a stretch of sizes with one K. Late epochs are too many to draw, so they are only sampled.
    """
    starts = [1]
    while (
        len(starts) < _EXACT_EPOCHS and (start := schedule.next_epoch(starts[-1], largest_bag)) <= largest_bag
    ):
        starts.append(start)
    samples = _LATER_SAMPLES if len(starts) == _EXACT_EPOCHS else 2
    sizes = np.unique(np.append(starts, np.geomspace(starts[-1], largest_bag, samples).round().astype(int)))
    return sizes, np.array([schedule.at(size) for size in sizes.tolist()]), len(starts)


@lru_cache(maxsize=8)
def ratio_to_limit(schedule: Schedule, decades: int) -> tuple[Floats, Floats]:
    """Return bag sizes up to 10^decades, and K_n / √(n / ln n) at each."""
    sizes = np.geomspace(3, 10.0**decades, 200).round()
    return sizes, np.array([schedule.at(int(size)) for size in sizes]) / universality_limit(sizes)


def steps_a_trial(schedule: Schedule, bag_sizes: Floats) -> tuple[Floats, Floats]:
    """Count the steps of one trial at each bag size: by the algorithm of §5.1, and by scoring all again.

    The algorithm searches the bag, counts K votes for each of 2K members, and reads 2K + 1 counters.
    """
    k = np.minimum([schedule.at(int(size)) for size in bag_sizes], bag_sizes)
    return np.ceil(np.log2(bag_sizes)) + 2 * k * k + 2 * k + 1, bag_sizes * k


@dataclass(frozen=True)
class Statement:
    holds: bool
    headline: str
    reason: str


def on_universality(experiment: Experiment) -> Statement:
    """Say whether the schedule meets condition (7): K_n → ∞ and K_n = o(√(n / ln n))."""
    schedule, promise = schedule_of(experiment), universality(experiment)
    if schedule.meets_condition_7:
        headline, reason = "Meets", "K grows without bound, and in the end more slowly than √(n / ln n)."
    elif schedule.grows:
        headline, reason = "Outside", "The condition is sufficient, so missing it disproves nothing."
    else:
        headline, reason = "Outside", "A vote of a fixed number stays noisy for ever."
    verdict = "So the share uncertain tends to S(δ) for every distribution" if promise.holds else promise.text
    return Statement(promise.holds, f"{headline} condition (7)", f"{reason} {verdict}.")


def on_speed(experiment: Experiment) -> Statement:
    """Say whether the schedule meets Proposition 3: K_n → ∞ and K_n = O(√ln n)."""
    schedule = schedule_of(experiment)
    if experiment.predictor.compares_all_pairs(experiment.source.facts.features):
        return Statement(False, "Outside Proposition 3", "It is about objects on a line.")
    if schedule.is_logarithmic_time:
        reason = (
            "K grows without bound, but no faster than √ln n. So on a line a trial can take O(log n) time."
        )
        return Statement(True, "Meets Proposition 3: O(log n) a trial", reason)
    if schedule.grows:
        reason = "K grows faster than √ln n, so O(log n) time a trial is not promised."
    else:
        reason = "It asks for a K that grows without bound. One that does not is quick, but not universal."
    return Statement(False, "Outside Proposition 3", reason)
