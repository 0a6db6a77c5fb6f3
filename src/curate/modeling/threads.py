"""Keeping idle threads from slowing a small optimisation."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  # Its BLAS must be loaded before the controller looks for it.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)


def one_blas_thread() -> AbstractContextManager[Any]:
    """NumPy and SciPy each bring a BLAS, whose threads spin while the other works: three times slower in L-BFGS."""
    limited: AbstractContextManager[Any] = _controller().limit(limits=1, user_api="blas")
    return limited
