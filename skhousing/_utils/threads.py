"""Thread counts that respect an outer limit, such as a parallel search's."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import scipy.linalg  # noqa: F401  The controller sees only libraries already loaded.
from joblib import cpu_count, effective_n_jobs
from threadpoolctl import ThreadpoolController


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


def limit_blas_threads(limit: int | None) -> AbstractContextManager:
    """Limit the threads of linear algebra within a block. None leaves them alone."""
    return _blas().limit(limits=limit)


def count_threads(n_jobs: int | None) -> int:
    """Resolve ``n_jobs``. None means as many threads as this process was allowed."""
    if n_jobs is not None:
        return effective_n_jobs(n_jobs)
    # joblib and Dask share out the cores by setting their workers' BLAS limits.
    limits = [library["num_threads"] for library in _blas().info()]
    # Apple's Accelerate reports no limit, so the variable is read too.
    if (asked := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(asked):
        limits.append(int(asked))
    return min([cpu_count(), *limits])


def map_in_threads(
    function: Callable[[Any], Any], items: Iterable[Any], n_threads: int | None = None
) -> list[Any]:
    """Apply a function that releases the GIL, by default on all the threads allowed."""
    items = list(items)
    if len(items) < 2 or (n_threads := n_threads or count_threads(None)) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(n_threads) as pool:
        return list(pool.map(function, items))
