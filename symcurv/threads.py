"""BLAS sums in an order that depends on its threads, and a long descent magnifies the last bit."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from threading import Lock, get_ident
from typing import Any

_Pool = tuple[Any, int | None]  # a library, and the thread that its limit holds for: None for all

_lock = Lock()
_users: Counter[_Pool] = Counter()
_callers_limits: dict[_Pool, int] = {}


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """Each thread that enters sets the limit, and the last to leave a pool lifts it."""
    with _lock:
        pools = [(library, get_ident() if _is_per_thread(library) else None) for library in _libraries()]
        _users.update(pools)
        for pool in pools:
            if (count := pool[0].num_threads) != 1:
                _callers_limits[pool] = count
                _set_limit(pool[0], 1)
    try:
        yield
    finally:
        with _lock:
            for pool in pools:
                _leave(pool)


def _leave(pool: _Pool) -> None:
    _users[pool] -= 1
    if not _users[pool]:
        del _users[pool]
        count = _callers_limits.pop(pool, None)
        if count is not None and pool[0].num_threads == 1:  # a limit set meanwhile is newer, and stays
            _set_limit(pool[0], count)


@cache
def _libraries() -> list[Any]:
    """Finding them takes milliseconds."""
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which must be loaded to be limited)
    from threadpoolctl import ThreadpoolController

    return list(ThreadpoolController().select(user_api="blas").lib_controllers)


def _is_per_thread(library: Any) -> bool:
    if library.internal_api == "openblas":
        return bool(library.threading_layer == "openmp")
    return bool(library.internal_api == "mkl")


def _set_limit(library: Any, count: int) -> None:
    """For OpenBLAS, threadpoolctl obeys only the thread that spoke first. Take that turn, and give it up."""
    release = getattr(library, "clear_controlling_thread", lambda force: None)
    release(force=True)
    library.set_num_threads(count)
    release(force=True)
