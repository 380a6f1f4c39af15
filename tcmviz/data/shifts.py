"""Deliberate changes in the data during a run, and the distribution that is in force after each.

    Kind         Name              What changes                What stays
    covariate    covariate shift   P(x)                        P(y | x)
    prior        prior shift       P(y)                        P(x | y)
    labels       concept shift     P(y | x)                    P(x)
    objects      sensor offset     both P(x) and P(y | x)      how hard the labels are to tell

A shift's *share* says how far it has come, from 0 to 1. An offset grows with its share. For the other kinds
the share is an example's chance of being a shifted one. The numbers here decide what a saved seed means, so
they must not change.
"""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tcmviz.data.dataset import SourceColumn
from tcmviz.data.distributions import Distribution
from tcmviz.support import limits
from tcmviz.support.arrays import Bools, Floats, Ints
from tcmviz.support.limits import require_choice, require_whole
from tcmviz.support.randomness import Purpose, uniforms
from tcmviz.support.value import Value

ShiftKind = Literal["covariate", "prior", "labels", "objects"]
SHIFT_NAMES: dict[ShiftKind, str] = {
    "covariate": "covariate shift",
    "prior": "prior shift",
    "labels": "concept shift",
    "objects": "sensor offset",
}

# A covariate shift makes the objects at its centre, and a prior shift its label, this many times as likely.
_COVARIATE_GAIN, _PRIOR_GAIN = 20, 10
_WIDTH_IN_DEVIATIONS = 0.25
_SAMPLE, _CANDIDATE_CENTRES = 4_000, 200
_USUAL_DELTA, _RAREST_TO_GAIN = 0.05, 0.01
_PROPOSALS = 20_000
_STAGES = 20

_Weights = Callable[[Floats], Floats]
"""Gives each of some objects a row of weights in (0, 1], with one for each label or one for all."""


class Shift(Value, frozen=True):
    """A deliberate break in the data. It starts at `trial`, counted from 1, and takes `over` trials."""

    kind: ShiftKind
    trial: int
    over: int = 1

    def __post_init__(self) -> None:
        require_choice("A shift", self.kind, ShiftKind)
        require_whole("The trial of a shift", self.trial, 2, limits.MAX_ROWS)
        require_whole("The number of trials that a shift takes", self.over, 1, limits.MAX_ROWS)

    @property
    def name(self) -> str:
        return SHIFT_NAMES[self.kind]

    @property
    def draws_afresh(self) -> bool:
        """Whether it needs new examples, which only a known distribution can give."""
        return self.kind in ("covariate", "prior")

    @property
    def when(self) -> str:
        """Its trials in words, such as "at 2,501" or "over 2,501–3,000"."""
        last = self.trial + self.over - 1
        return f"at {last:,}" if self.over == 1 else f"over {self.trial:,}–{last:,}"

    def shares(self, trials: ArrayLike) -> Floats:
        """Return how far it has come at each of these trials, which are counted from 1."""
        return np.asarray(np.clip((np.asarray(trials) - self.trial + 1) / self.over, 0, 1))

    def stage(self, trial: int) -> float:
        """Return its share at a trial, to the nearest twentieth, so that playback seldom redoes theory."""
        return round(float(self.shares(trial)) * _STAGES) / _STAGES


def shifted_rows(
    shift: Shift, objects: Floats, labels: Ints, label_count: int, seed: int
) -> tuple[Floats, Ints]:
    """Apply an offset or a concept shift to the examples of any source, in the order of their trials."""
    shares = shift.shares(np.arange(1, len(labels) + 1))
    if shift.kind == "labels":
        return objects, (labels + _are_shifted(shares, len(labels), seed)) % label_count
    return objects + shares[:, None] * objects.std(axis=0), labels


def _are_shifted(shares: Floats | float, count: int, seed: int) -> Bools:
    return np.asarray(uniforms(seed, Purpose.SHIFT, count) < shares)


@dataclass(frozen=True, eq=False)
class Shifted(Distribution):
    """A distribution some way through a shift. Given an array of shares, each object has its own."""

    base: Distribution
    share: Floats | float

    def __post_init__(self) -> None:
        for name in ("label_names", "feature_names"):
            object.__setattr__(self, name, getattr(self.base, name))

    @abstractmethod
    def apply(self, objects: Floats, labels: Ints, seed: int) -> tuple[Floats, Ints]:
        """Turn examples of the base into examples of this distribution."""

    def quadrature(self) -> tuple[Floats, Floats]:
        return self.base.quadrature()

    def box(self) -> tuple[Floats, Floats]:
        return self.base.box()

    def columns(self, objects: Floats) -> tuple[SourceColumn, ...]:
        return self.base.columns(objects)

    def _draw(self, count: int, seed: int) -> tuple[Floats, Ints]:
        sample = self.base.sample(count, seed)
        return self.apply(sample.objects, sample.labels, seed)

    @property
    def _shares(self) -> Floats:
        """The share as a column, to multiply rows by."""
        return np.reshape(self.share, (-1, 1))


@dataclass(frozen=True, eq=False)
class _Offset(Shifted):
    offset: Floats | float

    def apply(self, objects: Floats, labels: Ints, seed: int) -> tuple[Floats, Ints]:
        return objects + self._shares * self.offset, labels

    def posterior(self, objects: Floats) -> Floats:
        return self.base.posterior(objects - self._shares * self.offset)

    def quadrature(self) -> tuple[Floats, Floats]:
        points, weights = self.base.quadrature()
        return points + self.share * self.offset, weights

    def box(self) -> tuple[Floats, Floats]:
        low, high = self.base.box()
        return low + self.share * self.offset, high + self.share * self.offset


class _Turned(Shifted):
    def apply(self, objects: Floats, labels: Ints, seed: int) -> tuple[Floats, Ints]:
        return objects, (labels + _are_shifted(self.share, len(labels), seed)) % len(self.label_names)

    def posterior(self, objects: Floats) -> Floats:
        before = self.base.posterior(objects)
        return (1 - self._shares) * before + self._shares * np.roll(before, 1, axis=1)


@dataclass(frozen=True, eq=False)
class _Reweighted(Shifted):
    """A mixture of the base with the base's examples made likelier in proportion to their `weights`."""

    weights: _Weights
    mean_weight: float

    def apply(self, objects: Floats, labels: Ints, seed: int) -> tuple[Floats, Ints]:
        # Every trial has a shifted example ready, so that moving the shift changes no example after it.
        new_objects, new_labels = self._by_rejection(len(labels), seed)
        chosen = _are_shifted(self.share, len(labels), seed)
        return np.where(chosen[:, None], new_objects, objects), np.where(chosen, new_labels, labels)

    def _by_rejection(self, wanted: int, seed: int) -> tuple[Floats, Ints]:
        objects, labels, batches = list[Floats](), list[Ints](), count(1)
        while sum(map(len, labels)) < wanted:
            own_seed = seed + next(batches) * (limits.MAX_SEED + 1)  # No run has this seed.
            batch = self.base.sample(_PROPOSALS, own_seed)
            weights = np.broadcast_to(self.weights(batch.objects), (_PROPOSALS, len(self.label_names)))
            kept = (
                uniforms(own_seed, Purpose.SHIFT, _PROPOSALS) < weights[np.arange(_PROPOSALS), batch.labels]
            )
            objects.append(batch.objects[kept])
            labels.append(batch.labels[kept])
        return np.concatenate(objects)[:wanted], np.concatenate(labels)[:wanted]

    def _gains(self, objects: Floats) -> Floats:
        """Return how many times as likely each object has become, with each label or with any."""
        return 1 - self._shares + self._shares * self.weights(objects) / self.mean_weight

    def posterior(self, objects: Floats) -> Floats:
        before, gains = self.base.posterior(objects), self._gains(objects)
        if gains.shape[1] == 1:
            return before
        joint = before * gains
        return np.where(self._shares > 0, joint / joint.sum(axis=1, keepdims=True), before)

    def quadrature(self) -> tuple[Floats, Floats]:
        points, weights, posterior = _integral(self.base)
        return points, weights * (posterior * self._gains(points)).sum(axis=1)


def shifted(
    base: Distribution, kind: ShiftKind, share: Floats | float, offset: Floats | float = 0
) -> Shifted:
    """Return a distribution this far through a shift. `offset` is how far a sensor's offset moves objects."""
    if kind == "objects":
        return _Offset(base, share, offset)
    return _Turned(base, share) if kind == "labels" else _Reweighted(base, share, *_reweighting(base, kind))


@lru_cache(maxsize=2)
def _integral(base: Distribution) -> tuple[Floats, Floats, Floats]:
    """Return the quadrature's points, their weights as shares, and P(y | x) at each."""
    points, weights = base.quadrature()
    return points, weights / weights.sum(), base.posterior(points)


@lru_cache(maxsize=8)
def _reweighting(base: Distribution, kind: ShiftKind) -> tuple[_Weights, float]:
    """Return the weights of a covariate or prior shift, and their mean.

    Both move towards what is often missed, since that is when a shift breaks the guarantee most plainly.
    """
    sample = base.sample(_SAMPLE, 0)
    weigh = _towards_errors if kind == "covariate" else _towards_hardest_label
    weights = weigh(sample.objects, base.posterior(sample.objects))
    points, shares, posterior = _integral(base)
    return weights, float(shares @ (posterior * weights(points)).sum(axis=1))


def _towards_errors(objects: Floats, posterior: Floats) -> _Weights:
    """Return weights with a bump around the place where the best predictor at the usual δ errs most."""
    width = _WIDTH_IN_DEVIATIONS * objects.shape[1] * objects.std(axis=0)

    def bump(points: Floats, centre: Floats) -> Floats:
        return np.asarray(np.exp((((points - centre) / width) ** 2).sum(axis=1) / -2))

    # That predictor names one label wherever its budget of errors allows, beginning with the surest objects.
    doubt = 1 - posterior.max(axis=1)
    surest_first = np.argsort(doubt, kind="stable")
    doubt[surest_first[np.cumsum(doubt[surest_first]) > _USUAL_DELTA * len(doubt)]] = 0
    centre = max(objects[:_CANDIDATE_CENTRES], key=lambda each: float(bump(objects, each) @ doubt))
    return lambda points: (1 + (_COVARIATE_GAIN - 1) * bump(points, centre)[:, None]) / _COVARIATE_GAIN


def _towards_hardest_label(objects: Floats, posterior: Floats) -> _Weights:
    """Return weights that favour the label which the best predictor misses most often, unless it is rare."""
    prior = posterior.mean(axis=0)
    missed = (posterior * (posterior.argmax(axis=1)[:, None] != np.arange(len(prior)))).mean(axis=0)
    rates = np.where(prior >= _RAREST_TO_GAIN, missed / np.maximum(prior, _RAREST_TO_GAIN), -1)
    row = np.where(np.arange(len(prior)) == rates.argmax(), 1, 1 / _PRIOR_GAIN)
    return lambda points: np.broadcast_to(row, (len(points), len(row)))
