"""The composite jumper martingale. Importing this loads the compiler."""

import math

import numpy as np

from tcmviz.support.arrays import Floats
from tcmviz.support.compiled import kernel

_JUMP_RATES = np.array([1e-4, 1e-3, 1e-2, 1e-1, 1.0])


class Jumper:
    """The mean capital of five simple jumpers, each starting from 1."""

    def __init__(self) -> None:
        # Each jumper's capital is kept as a logarithm and three shares, since it can pass 10^308.
        self._shares, self._capitals = np.full((len(_JUMP_RATES), 3), 1 / 3), np.zeros(len(_JUMP_RATES))

    def play(self, p_values: Floats) -> Floats:
        """Its log₁₀ after each of these further p-values."""
        logs = np.empty(len(p_values))
        _play(np.array(p_values, dtype=float), _JUMP_RATES, self._shares, self._capitals, logs)
        return logs / math.log(10)


@kernel
def _play(p_values: Floats, jump_rates: Floats, shares: Floats, capitals: Floats, logs: Floats) -> None:
    for step in range(len(p_values)):
        for jumper in range(len(jump_rates)):
            capitals[jumper] += math.log(_bet(shares, jumper, jump_rates[jumper], p_values[step]))
        logs[step] = _log_of_mean(capitals)


@kernel
def _bet(shares: Floats, jumper: int, jump_rate: float, p_value: float) -> float:
    """Spread a share J of the capital evenly, then multiply part ε by 1 + ε(p − ½). Returns the growth."""
    growth = 0.0
    for part in range(3):
        stake = (1 - jump_rate) * shares[jumper, part] + jump_rate / 3
        shares[jumper, part] = stake * (1 + (part - 1) * (p_value - 0.5))
        growth += shares[jumper, part]
    for part in range(3):
        shares[jumper, part] /= growth
    return growth


@kernel
def _log_of_mean(logs: Floats) -> float:
    largest, total = logs[0], 0.0
    for each in logs:
        largest = max(largest, each)
    for each in logs:
        total += math.exp(each - largest)
    return float(largest + math.log(total / len(logs)))
