"""The height at which the martingale raises its alarm."""

import math

ALARM = 100
"""By Ville's inequality, a fair game takes a capital of 1 this high in at most 1% of runs."""
LOG10_ALARM = math.log10(ALARM)
