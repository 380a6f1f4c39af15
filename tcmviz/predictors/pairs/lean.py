"""Decorators for kernels that allocate nothing."""

from collections.abc import Callable
from typing import cast

import numpy as np

from tcmviz.compiled import kernel_with

# These kernels pass tuples of arrays around. Counting references to each would cost more than the work.
lean_kernel = kernel_with(_nrt=False, no_cfunc_wrapper=True)

# For the parts of a kernel. They compile sooner with no entry from Python, so only kernels may call them.
lean_step = kernel_with(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)

int64 = cast(Callable[[int | np.integer], int], np.int64)
"""Numba compiles a step afresh for each constant or narrower integer that it is given, unless cast."""
