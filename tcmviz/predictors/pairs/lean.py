"""Decorators for kernels that allocate nothing."""

from tcmviz.compiled import kernel_with

# These kernels pass tuples of arrays around. Counting references to each would cost more than the work.
lean_kernel = kernel_with(_nrt=False, no_cfunc_wrapper=True)

# For the parts of a kernel. Python cannot call them, which halves the time to compile them.
lean_step = kernel_with(_nrt=False, no_cfunc_wrapper=True, no_cpython_wrapper=True, forceinline=True)
