"""Rough sizes of a study, good only for deciding how to run it."""

from tcmviz.experiment import Experiment
from tcmviz.sweep.plan import Plan
from tcmviz.teachers.laziness import Every
from tcmviz.teachers.teacher import Teacher

_SECONDS_A_FEATURE_OF_A_PAIR = 6e-11
_OVERHEAD_OF_A_PAIR_IN_FEATURES = 50


def seconds_a_seed(plan: Plan) -> float:
    """On one core, within a factor of a few."""
    seconds = 0.0
    for family in plan.families:
        first = family[0]
        seconds += sum(map(_scoring_seconds, family))
        seconds += first.predictor.seconds_fitting(first.source.facts, _labels_known(first))
        # One search serves all the votes, unless they restart at different trials.
        shares_search = first.predictor.k_schedule and not first.predictor.restart
        seconds += _search_seconds(first) * (1 if shares_search else len(family))
    return seconds


def bytes_a_seed(plan: Plan, label_count: int) -> int:
    """What one job holds at its peak: its stream, its p-values and any neighbour lists."""
    experiment = plan.experiment
    numbers_a_trial = 3 * experiment.source.facts.features + 2 * label_count + 30
    if plan.compares_all_pairs:
        largest_k = max(_final_k(setting.experiment) for setting in plan.settings)
        numbers_a_trial += 2 * (largest_k + label_count * len(plan.settings))
    return 8 * numbers_a_trial * experiment.length


def _labels_known(experiment: Experiment) -> int:
    teacher = experiment.teacher
    laziness = teacher.laziness if isinstance(teacher, Teacher) else None
    return experiment.length // (laziness.k if isinstance(laziness, Every) else 1)


def _final_k(experiment: Experiment) -> int:
    known = _labels_known(experiment)
    return min(experiment.predictor.k_at(known) or 1, known)


def _scoring_seconds(experiment: Experiment) -> float:
    features, known = experiment.source.facts.features, _labels_known(experiment)
    return experiment.length * experiment.predictor.seconds_a_trial(features, known)


def _search_seconds(experiment: Experiment) -> float:
    features = experiment.source.facts.features
    pairs = experiment.length * _labels_known(experiment) * experiment.predictor.compares_all_pairs(features)
    return pairs * (features + _OVERHEAD_OF_A_PAIR_IN_FEATURES) * _SECONDS_A_FEATURE_OF_A_PAIR
