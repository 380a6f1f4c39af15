import doctest
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from tcmviz.data import embedding
from tcmviz.data.embedding import Interleaving
from tcmviz.errors import Refusal


def unit_box(features):
    return Interleaving((0.0,) * features, (1.0,) * features)


@pytest.mark.parametrize("features", range(1, 9))
def test_keys_are_exactly_the_interleaved_digits(features):
    embed = unit_box(features)
    objects = np.random.default_rng(features).random((50, features))
    for row, key in zip(objects, embed(objects), strict=True):
        expansions = [format(int(x * 2**embed.digits), f"0{embed.digits}b") for x in row]
        digits = "".join(map("".join, zip(*expansions, strict=True)))
        assert Fraction(key) == Fraction(int(digits, 2), 2 ** len(digits))


def test_the_box_is_scaled_and_clipped():
    embed = Interleaving((-2.0, 10.0), (2.0, 18.0))
    keys = embed(np.array([[0, 12], [-9, -np.inf], [2, 18], [50, 1e308]]))
    assert_array_equal(keys, [0.5625, 0, 1 - 2**-52, 1 - 2**-52])


@pytest.mark.filterwarnings("error")
def test_constant_and_huge_features():
    embed = Interleaving((3.0, -1e308), (3.0, 1e308))
    assert_array_equal(embed(np.array([[3, 0], [4, 0], [3, -1e308]])), [0.25, 0.25, 0])


def test_the_curve_visits_every_cell_in_the_order_of_keys():
    assert_allclose(Interleaving((0.0, 0.0), (4.0, 8.0)).curve(1), [[1, 2], [1, 6], [3, 2], [3, 6]])
    embed = Interleaving((-1.0, 0.0, 5.0), (1.0, 3.0, 6.0))
    assert_array_equal(np.floor(embed(embed.curve(3)) * 8**3), np.arange(8**3))


def test_equal_boxes_are_one_dictionary_key():
    assert len({unit_box(2), unit_box(2), unit_box(3)}) == 2


@pytest.mark.parametrize(
    "attempt",
    [
        lambda: unit_box(9),
        lambda: unit_box(0),
        lambda: Interleaving((0.0,), (1.0, 1.0)),
        lambda: Interleaving((1.0,), (0.0,)),
        lambda: Interleaving((0.0,), (np.nan,)),
        lambda: unit_box(2)(np.zeros((4, 3))),
        lambda: unit_box(2)(np.array([[0, np.nan]])),
        lambda: unit_box(2).curve(30),
    ],
)
def test_bad_input_is_refused(attempt):
    with pytest.raises(Refusal):
        attempt()


def test_the_docstring_example_runs():
    assert doctest.testmod(embedding) == (0, 1)
