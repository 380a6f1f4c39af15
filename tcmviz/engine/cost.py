"""Guesses at the time and memory that runs need, made before any of them has started.

They are right only within a factor of a few. They decide what starts unasked and on how many threads, and are
never shown: the time that a user is told is measured, and at most scaled by the ratio of two guesses.
"""

from collections.abc import Sequence

from tcmviz.engine.online import shares_timetable
from tcmviz.experiment import Experiment
from tcmviz.predictors.base import Predictor
from tcmviz.teachers.teacher import looks_at_regions, spacing_of

_SECONDS_TO_SHOW_A_REGION = 3e-5
_SECONDS_TO_ADAPT_AT_EVERY_LEVEL = 4e-6
_SECONDS_A_FEATURE_OF_A_PAIR = 1.7e-11
_OVERHEAD_OF_A_PAIR_IN_FEATURES = 4
_SHARE_FOR_COUNTING = 0.2


def seconds_a_trial(predictor: Predictor, features: int, known: int) -> float:
    """Guess the time to score one object against `known` examples, apart from fits and the search."""
    if predictor.fit_sizes(2**53):
        return 5e-4 if predictor.python_object else 2e-6 if _is_linear(predictor) else 1e-5
    if predictor.python_object:  # A user's own measure scores the whole bag again for every object.
        return 2e-4 + 2e-8 * known**2
    a_neighbour = 1.5e-8
    if predictor.compares_all_pairs(features):
        # Long lists of neighbours are slow to shift, and do not fit the processor's cache.
        a_neighbour = 2.5e-7 + 6e-10 * _neighbours(predictor, known) if predictor.k_schedule else 3e-6
    return 6e-7 + a_neighbour * _neighbours(predictor, known)


def seconds_a_seed(family: Sequence[Experiment]) -> float:
    """Guess the time, on one core, of experiments that differ only in K or the score."""
    first, known = family[0], _labels_known(family[0])
    predictor, features = first.predictor, first.source.facts.features
    a_trial = [seconds_a_trial(each.predictor, features, known) for each in family]
    if predictor.k_schedule and predictor.compares_all_pairs(features) and shares_timetable(first):
        # The neighbours that the largest K lists serve all the others, which only have to count votes.
        a_trial = [max(a_trial), _SHARE_FOR_COUNTING * (sum(a_trial) - max(a_trial))]
    seconds = first.length * sum(a_trial)
    a_fit, an_example = (
        (5e-3, 2e-6 + 3e-7 * features) if _is_linear(predictor) else (0.05, 4e-5 + 2e-6 * features)
    )
    seconds += sum(a_fit + an_example * size for size in predictor.fit_sizes(known))
    if first.adapt:
        seconds += len(family) * first.length * _SECONDS_TO_ADAPT_AT_EVERY_LEVEL
    if looks_at_regions(first.teacher):
        seconds += len(family) * first.length * _SECONDS_TO_SHOW_A_REGION
    if predictor.compares_all_pairs(features):
        # One search serves all the votes, unless their timetables differ.
        searches = 1 if predictor.k_schedule and shares_timetable(first) else len(family)
        a_pair = (features + _OVERHEAD_OF_A_PAIR_IN_FEATURES) * _SECONDS_A_FEATURE_OF_A_PAIR
        seconds += searches * first.length * known * a_pair
    return seconds


def bytes_a_seed(experiments: Sequence[Experiment], label_count: int) -> int:
    """Guess the most memory that one seed's job holds: its stream, its p-values and any neighbour lists."""
    length, features = experiments[0].length, experiments[0].source.facts.features
    numbers_a_trial = 3 * features + 2 * label_count + 30
    if any(each.predictor.compares_all_pairs(features) for each in experiments):
        largest_k = max(_neighbours(each.predictor, _labels_known(each)) for each in experiments)
        numbers_a_trial += 2 * (largest_k + label_count * len(experiments))
    return 8 * numbers_a_trial * length


def _is_linear(predictor: Predictor) -> bool:
    """Logistic regression is far quicker than the other models, which are all costed as a forest."""
    return predictor.options().get("model") == "logistic"


def _neighbours(predictor: Predictor, known: int) -> int:
    return min(predictor.k_at(known) or 1, known)


def _labels_known(experiment: Experiment) -> int:
    return experiment.length // (spacing_of(experiment.teacher) or 1)
