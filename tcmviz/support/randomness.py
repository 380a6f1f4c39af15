"""The random numbers of a run: a separate stream for each purpose, with a number for each example.

Changing one setting, such as the lag, therefore leaves every other random choice as it was.
"""

from enum import IntEnum

import numpy as np

from tcmviz.support.arrays import Floats


class Purpose(IntEnum):
    """What a stream is for. The values must never change, since they decide what a saved seed means."""

    OBJECTS = 0
    LABELS = 1
    SIGMA = 2
    TAU = 3
    SHUFFLE = 4
    LAG = 5
    LAZINESS = 6
    FORCED_CHOICE = 7
    SHIFT = 8


def uniforms(seed: int, purpose: Purpose, count: int) -> Floats:
    """Return the first `count` numbers of a stream, in [0, 1). A longer request extends a shorter one."""
    # numpy promises stable raw bits across its releases, but not stable `Generator` methods.
    bits = np.random.PCG64(np.random.SeedSequence([seed, int(purpose)])).random_raw(count)
    return (bits >> np.uint64(11)) * 2.0**-53
