"""Plumbing that knows nothing of conformal prediction. Its modules can be read in any order.

Nearly every package uses three of them: `value` for frozen settings and their parameters, `progress` to
report on slow work and cancel it, and `limits` for the sizes that are refused. `compiled` marks the functions
that numba compiles, which are called kernels.
"""
