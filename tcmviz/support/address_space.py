"""Running under a limit such as `ulimit -v`, which is common on clusters."""

import sys

_BYTES_A_BLAS_THREAD = 48 * 2**20
_BYTES_OF_LIBRARIES = 100 * 2**20


def take_blas_buffers() -> None:
    """scipy's BLAS waits for ever for a buffer that it cannot get, so it takes them while there is room.

    Raises `MemoryError` if there is none. With no limit in force it does nothing.
    """
    if sys.platform != "linux":
        return
    from resource import RLIM_INFINITY, RLIMIT_AS, RLIMIT_DATA, getrlimit

    if all(getrlimit(limit)[0] == RLIM_INFINITY for limit in (RLIMIT_AS, RLIMIT_DATA)):
        return
    import numpy as np
    from threadpoolctl import threadpool_info

    threads = max((library["num_threads"] for library in threadpool_info()), default=1)
    np.empty(_BYTES_OF_LIBRARIES + (threads + 2) * _BYTES_A_BLAS_THREAD, dtype=np.uint8)
    import scipy.linalg

    for library in (np.linalg, scipy.linalg):
        library.cholesky(np.eye(2))
