"""The tests of whether new objects are like the known ones, against brute force and by simulation."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from tcmviz.engine import novelty
from tcmviz.engine.novelty import far_objects, unlike_features
from tcmviz.support.progress import Progress

KINDS = {
    "normal": lambda generator, shape: generator.normal(size=shape),
    "heavy tails": lambda generator, shape: generator.standard_cauchy(shape),
    "whole numbers": lambda generator, shape: generator.poisson(1.5, shape) / 3,
    "rare ticks": lambda generator, shape: (generator.random(shape) < 0.05) * 1.0,
    "far from zero": lambda generator, shape: 1e9 + generator.random(shape),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("features", [1, 3, 30])
@pytest.mark.parametrize("count", [2, 41, 400])
def test_far_objects_are_those_of_the_definition(kind, features, count, monkeypatch):
    monkeypatch.setattr(novelty, "_OBJECTS_AT_ONCE", 3)
    monkeypatch.setattr(novelty, "_KNOWN_AT_ONCE", 20)
    generator = np.random.default_rng(count)
    known, new = (KINDS[kind](generator, (size, features)) for size in (count, 200))
    new[100:] += generator.normal(size=(100, features)) * known.std() * generator.random((100, 1))
    reach = (cdist(known, known) + np.diag(np.full(count, np.inf))).min(axis=1).max()
    expected = cdist(new, known).min(axis=1) > reach * (1 + 1e-9)
    assert (far_objects(known, new, Progress()) == expected).all()


def unlike(known, new):
    return unlike_features(list(zip(known.T, new.T, strict=True)), Progress())


@pytest.mark.parametrize(("known", "new"), [(300, 1), (300, 4), (8, 500), (200, 200)])
def test_ordinary_batches_are_seldom_flagged(known, new):
    generator = np.random.default_rng(0)

    def rows(count):
        return np.column_stack([make(generator, count) for make in KINDS.values()])

    assert sum(bool(unlike(rows(known), rows(new))) for _ in range(300)) <= 3


def test_changed_features_are_listed_with_the_most_changed_first():
    known, new = np.random.default_rng(0).normal(size=(2, 400, 5))
    assert unlike(known, new * [1, 3, 1, 1, 1] + [0, 0, 0, 2, 0]) == [3, 1]
    assert unlike(known, new[:3] + np.array([0, 0, 9, 0, 0])) == [2]


def test_a_trivial_difference_between_huge_tables_is_let_pass():
    known, new = np.random.default_rng(0).normal(size=(2, 200_000, 1))
    assert not unlike(known, new + 0.03) and unlike(known, new + 0.1)
