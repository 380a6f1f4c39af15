"""The papers read literally, with no thought for speed. The only second implementation of the scores."""

import math
from decimal import Context, Decimal, localcontext
from fractions import Fraction
from functools import lru_cache, reduce
from operator import add

import numpy as np

ALARM = 100


def line_distance(a, b):
    """Equations (3) and (4), for extended objects (x, σ)."""
    gap = (a[0][0] - b[0][0], a[1] - b[1])
    return gap if gap >= (0, 0) else (-gap[0], -gap[1])


def running_sum(terms):
    """From Python 3.12, `sum` compensates for rounding, which changes what is tied."""
    return reduce(add, terms, 0.0)


def squared_distance(a, b):
    return running_sum((u - v) * (u - v) for u, v in zip(a[0], b[0], strict=True))


def euclidean_distance(a, b):
    return squared_distance(a, b), abs(a[1] - b[1])


@lru_cache(maxsize=10_000)
def exact_distance(a, b):
    with localcontext(prec=60):
        return sum((Decimal(u) - Decimal(v)) ** 2 for u, v in zip(a, b, strict=True)).sqrt()


def signed_predictability(shares, label):
    """Equations (9) to (11)."""
    largest = max(shares)
    return -largest if shares.index(largest) == label else largest


def vote(k_of, label_count, distance=line_distance):
    def scores(bag):
        k = k_of(len(bag))
        for i, example in enumerate(bag):
            shares = [1 / label_count] * label_count
            if k < len(bag):
                nearest = sorted(bag[:i] + bag[i + 1 :], key=lambda other: distance(example, other))[:k]
                shares = [sum(other[2] == y for other in nearest) / k for y in range(label_count)]
            yield signed_predictability(shares, example[2])

    return scores


def ratio(k=1):
    """In 60-digit arithmetic, compared to 40 digits, so that rounding neither makes nor breaks a tie.

    Above k = 1 the manual ties scores that agree to 40 bits, which is 12 digits.
    """

    def mean_of_nearest(example, others):
        nearest = sorted(exact_distance(tuple(example[0]), tuple(other[0])) for other in others)[:k]
        return sum(nearest) / len(nearest) if nearest else Decimal("inf")

    def scores(bag):
        for i, example in enumerate(bag):
            others = bag[:i] + bag[i + 1 :]
            with localcontext(prec=60):
                same = mean_of_nearest(example, [other for other in others if other[2] == example[2]])
                different = mean_of_nearest(example, [other for other in others if other[2] != example[2]])
                score = Decimal(1 if same == different else same / different if different else "inf")
            yield Context(prec=40 if k == 1 else 12).plus(score)

    return scores


def from_probabilities(model, score, smoothed=True):
    """In floating point, so 1 − π ties what the product tells apart. See `exactly_from_probabilities`."""

    def scores(bag):
        for x, sigma, label in bag:
            yield _score(list(model(np.array([x]))[0]), label, score, sigma if smoothed else 1)

    return scores


def exactly_from_probabilities(score):
    """For objects that are probabilities, which are first made to sum to exactly 1."""

    def scores(bag):
        for x, sigma, label in bag:
            shares = [*map(Fraction, x)]
            yield _score([each / sum(shares) for each in shares], label, score, Fraction(sigma))

    return scores


def _score(shares, label, score, sigma):
    own = shares[label]
    if score == "aps":
        # With no probability left over, α is the largest there can be, whatever rounding makes of the sum.
        is_last = not any(each <= own and each for each in shares[:label] + shares[label + 1 :])
        is_last = is_last and (own == 0 or sigma == 1)
        likelier = reduce(add, sorted((each for each in shares if each > own), reverse=True), 0)
        return 2 if is_last else likelier + sigma * own
    if score == "margin":
        return max(shares[:label] + shares[label + 1 :]) - own
    return 1 - own if score == "lac" else signed_predictability(shares, label)


def p_value(scores, known, new, tau, by_label, same_group=None):
    """Rule (6), solved for δ. `same_group` says which of the known examples are in the new one's group."""
    bag = [*known, new]
    alphas, alike = list(scores(bag)), [*(same_group or [True] * len(known)), True]
    rivals = [alphas[i] for i in range(len(bag)) if alike[i] and (not by_label or bag[i][2] == new[2])]
    stranger, tied = sum(a > alphas[-1] for a in rivals), sum(a == alphas[-1] for a in rivals)
    return (stranger + (1 - tau) * tied) / len(rivals)


def jumper_path(p_values):
    """The martingale after 0, 1, 2, … p-values: the mean of the composite jumper and the tail bets."""

    def path(rate, factors):
        parts = [1 / len(factors(0))] * len(factors(0))
        yield 1
        for p in p_values:
            jumping = rate * sum(parts) / len(parts)
            parts = [((1 - rate) * part + jumping) * won for part, won in zip(parts, factors(p), strict=True)]
            yield sum(parts)

    def on_tail(q):
        return lambda p: (1, 2.5 if p <= q else (1 - 2.5 * q) / (1 - q))

    rates = (1e-4, 1e-3, 1e-2, 1e-1)
    composite = [[*path(rate, lambda p: [1 + e * (p - 0.5) for e in (-1, 0, 1)])] for rate in (*rates, 1)]
    tails = [[*path(rate, on_tail(q))] for rate in rates for q in (0.01, 0.05, 0.2)]
    return (np.mean(composite, axis=0) + np.mean(tails, axis=0)) / 2


def jumper(p_values):
    return jumper_path(p_values)[-1]


def replay(scores, inputs, fit=None, fit_sizes=(), restart=False, asks=None):
    """Every p-value and every feedback p-value of an input.

    `fit` makes new `scores` from examples. `asks` says from a trial's p-values and label whether it comes.
    """
    data, count = inputs.examples, len(inputs.examples)
    examples = list(zip(data.objects.tolist(), data.sigma.tolist(), data.labels.tolist(), strict=True))
    groups = [0] * count if inputs.groups is None else inputs.groups
    p_values, feedback = [], [math.nan] * count
    unfitted, known, training, first = scores, [], [], 0

    def p_of(example, label, tau):
        alike = [groups[each] == groups[example] for each in known]
        new = (*examples[example][:2], label)
        return p_value(scores, [examples[each] for each in known], new, tau, inputs.by_label, alike)

    for trial in range(count):
        p_values.append(
            [p_of(trial, y, inputs.tau[trial] * inputs.smoothed) for y in range(data.label_count)]
        )
        rings = False
        for example in range(first, trial + 1):
            if inputs.learned_at[example] != trial or (
                asks and not asks(p_values[example], data.labels[example])
            ):
                continue
            feedback[example] = p_of(example, data.labels[example], inputs.tau[example])
            known.append(example)
            rings |= restart and jumper([feedback[each] for each in training + known]) >= ALARM
            if len(training + known) in fit_sizes:
                training, known = training + known, []
                scores = fit([examples[each] for each in training])
        if rings:
            scores, known, training, first = unfitted, [], [], trial + 1
    return np.array(p_values), np.array(feedback)
