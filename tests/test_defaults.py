"""The default predictor, on every source at hand."""

import re

import numpy as np
import pytest

import tcmviz
from tcmviz.captions import why_this_predictor
from tcmviz.data.sources import BUILT_IN
from tests.shared_files import CASES, TABLE_LABELS


def assert_near_the_better(experiment):
    def uncertain(**options):
        return np.mean([tcmviz.run(experiment, seed=seed, **options).uncertain().mean() for seed in range(2)])

    assert uncertain() <= min(uncertain(predictor="universal"), uncertain(predictor="ratio")) + 0.05


@pytest.mark.parametrize("data", [*(name for name in BUILT_IN if name != "usps"), CASES / "survey.csv"])
def test_the_default_is_within_five_points_of_the_better_predictor(data):
    assert_near_the_better(tcmviz.make_experiment(data))


@pytest.mark.parametrize(("name", "label"), TABLE_LABELS.items())
def test_so_it_is_on_public_tables(shared, name, label):
    assert_near_the_better(tcmviz.make_experiment(shared / "data" / "tables" / name, label=label))


@pytest.mark.parametrize(
    ("labels", "values", "reason"),
    [
        (3, 10**6, "The vote.*only 3 labels"),
        (11, 10**6, "The ratio.*many labels"),
        (11, 3, "The vote.*repeat"),
    ],
)
def test_the_choice_depends_on_the_shape_and_not_on_who_has_which_label(labels, values, reason):
    generator = np.random.default_rng(0)
    objects, y = generator.integers(values, size=(300, 3)), np.arange(300) % labels
    for assignment in (y, np.sort(y), generator.permutation(y)):
        assert re.match(reason, why_this_predictor(tcmviz.make_experiment(objects, assignment)))
