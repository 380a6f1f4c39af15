"""The martingale that tests whether p-values are independent and uniform.

It is the mean capital of several gamblers, called jumpers. Each watches one signal of the p-value, whose
mean is zero if the p-value is uniform. A jumper holds its capital in three parts, which bet against the
signal, do not bet, and bet on it. Before each bet a share J of the capital is dealt out afresh, so that a
change can be caught however late it comes.

Half of the capital goes to the composite jumper, whose signal is p − ½. That hardly notices an error rate
that doubles, so the other half goes to tail bets, which win when p is at most 1%, 5% or 20%.

Importing this module loads the compiler.
"""

from typing import NamedTuple

import numpy as np

from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import kernel

_JUMP_RATES = (1e-4, 1e-3, 1e-2, 1e-1)
_TAILS = (0.01, 0.05, 0.2)
# A tail bet that wins gains this many times its stake.
_TAIL_GAIN = 1.5
# In this many bets no capital can grow or shrink past what a float holds.
_BETS_AT_ONCE = 512


class _Jumpers(NamedTuple):
    """The fixed rules of the game. Each array has an entry for each jumper."""

    tails: Floats
    """The jumper bets that the p-value is at most this. Zero means that it bets on p − ½ instead."""
    jump_rates: Floats
    deals: Floats
    """How capital is dealt out to the three parts. A tail jumper never bets against its signal."""
    stakes: Floats
    """The share of the martingale's capital with which the jumper starts."""


_ON_THE_MEAN = [(0.0, rate, (1 / 3, 1 / 3, 1 / 3), 0.5 / 5) for rate in (*_JUMP_RATES, 1.0)]
_ON_TAILS = [(tail, rate, (0, 1 / 2, 1 / 2), 0.5 / 12) for tail in _TAILS for rate in _JUMP_RATES]
_JUMPERS = _Jumpers(*map(np.array, zip(*_ON_THE_MEAN, *_ON_TAILS, strict=True)))


class Jumper:
    """A martingale that starts from 1, and can be given its p-values in any number of calls."""

    def __init__(self) -> None:
        # A capital can pass 10^308, so it is kept as a logarithm and the shares of its three parts.
        self._shares, self._logs = _JUMPERS.deals.copy(), np.log10(_JUMPERS.stakes)

    def play(self, p_values: Floats) -> Floats:
        """Bet on these further p-values, and return the log₁₀ of the martingale after each."""
        p_values, logs = np.array(p_values, dtype=float), np.empty(len(p_values))
        _play(p_values, _JUMPERS, self._shares, self._logs, logs)
        return logs


@kernel
def _play(p_values: Floats, jumpers: _Jumpers, shares: Floats, capital_logs: Floats, logs: Floats) -> None:
    """Fill in `logs`. Within a stretch of bets, capitals are plain multiples of the largest at its start."""
    for start in range(0, len(p_values), _BETS_AT_ONCE):
        stop, unit = min(start + _BETS_AT_ONCE, len(p_values)), capital_logs.max()
        logs[start:stop] = 0
        for jumper in range(len(shares)):
            tail, rate, deal = jumpers.tails[jumper], jumpers.jump_rates[jumper], jumpers.deals[jumper]
            parts, weight, growth = shares[jumper], 10 ** (capital_logs[jumper] - unit), 1.0
            for step in range(start, stop):
                growth = _bet(parts, deal, rate, _signal(p_values[step], tail))
                logs[step] += weight * growth
            parts /= growth
            capital_logs[jumper] += np.log10(growth)
        for step in range(start, stop):
            logs[step] = unit + np.log10(logs[step])


@kernel
def _signal(p_value: float, tail: float) -> float:
    return _TAIL_GAIN * ((p_value <= tail) - tail) / (1 - tail) if tail else p_value - 0.5


@kernel
def _bet(parts: Floats, deal: Floats, jump_rate: float, signal: float) -> float:
    """Deal out a share of one jumper's capital afresh, settle its three bets, and return its new total."""
    jumping = jump_rate * (parts[0] + parts[1] + parts[2])
    for part in range(3):
        parts[part] = ((1 - jump_rate) * parts[part] + jumping * deal[part]) * (1 + (part - 1) * signal)
    return float(parts[0] + parts[1] + parts[2])
