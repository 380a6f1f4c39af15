"""Whether a kernel is being compiled, for those who would rather not import numba to ask."""

under_way: set[object] = set()
"""The kernels that were not in the cache, until they are ready."""
