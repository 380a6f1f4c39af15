"""Data whose success curves are known, for the estimate's tests and its study."""

import numpy as np
from scipy.special import expit
from scipy.stats import norm

from tcmviz.data.sources import Synthetic, distribution_of
from tcmviz.support.progress import Progress
from tcmviz.theory.estimate import estimate_success
from tcmviz.theory.success import SuccessCurves

SPARSE = "3 features in 300"
_SLOPE = 4.2


def exact_curves(name):
    if name != SPARSE:
        return SuccessCurves.of(distribution_of(Synthetic(name)))
    sums = np.sqrt(3) * norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    predictability = expit(_SLOPE * np.abs(sums))
    return SuccessCurves.from_ranking(predictability, 1 - predictability, np.ones(len(sums)), exact=True)


def estimated_curves(name, rows, seed):
    if name != SPARSE:
        sample = distribution_of(Synthetic(name)).sample(rows, seed)
        return estimate_success(sample.objects, sample.labels, len(sample.label_names), Progress())
    generator = np.random.default_rng(seed)
    objects = generator.normal(size=(rows, 300))
    labels = 1 * (generator.random(rows) < expit(_SLOPE * objects[:, :3].sum(axis=1)))
    return estimate_success(objects, labels, 2, Progress())


def holds(ends, value):
    return min(ends) - 1e-9 <= value <= max(ends) + 1e-9
