"""Many batches on many workers, with the same bits whatever their number.

BLAS can round differently when a batch holds other rows, or runs on more threads. So the work is cut into
batches by rules that do not know the number of workers, and every batch runs on one BLAS thread.
"""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any

from symcurv.arithmetic import FLOAT64
from symcurv.errors import require_progress
from symcurv.limits import whole_number
from symcurv.threads import one_blas_thread

Progress = Callable[[int, int], object]
"""Called with the number of descents that have finished, and their total."""

Task = tuple[tuple[Any, ...], int]
"""The arguments of one batch, and how many descents it holds."""


class Workers:
    def __init__(self, jobs: int | None, progress: Progress | None) -> None:
        self._jobs = jobs if jobs is None or jobs == -1 else whole_number("jobs", jobs, 1)
        require_progress(progress, "(finished, total)")
        self._progress = progress

    def run(
        self, work: Callable[..., Any], shared: object, tasks: Iterable[Task], total: int
    ) -> Iterator[tuple[int, Any]]:
        """Each task's number and work(shared, on_finish, *arguments), as they finish.

        On Ctrl-C, joblib ends its worker processes.
        """
        finished = reported = 0

        def report(count: int) -> None:
            nonlocal reported
            if self._progress is not None and count > reported:
                self._progress(reported := count, total)

        if self._is_serial:
            on_finish = None if self._progress is None else lambda count: report(reported + count)
            done = (_run(work, shared, on_finish, number, *task) for number, task in enumerate(tasks))
        else:
            done = self._spread(work, pickle.dumps(shared), tasks)
        try:
            for number, count, result in done:
                report(finished := finished + count)
                yield number, result
        except BaseException as error:  # joblib must hear of it, even if it struck between results
            done.throw(error)

    @property
    def _is_serial(self) -> bool:
        if self._jobs == 1:  # importing joblib takes as long as a thousand small fits
            return True
        import joblib

        return bool(joblib.effective_n_jobs(self._jobs) == 1)

    def _spread(self, work: Callable[..., Any], shared: bytes, tasks: Iterable[Task]) -> Any:
        from joblib import Parallel, delayed
        from joblib.parallel import get_active_backend

        streams = get_active_backend()[0].supports_return_generator
        workers = Parallel(
            n_jobs=self._jobs, batch_size=1, return_as="generator_unordered" if streams else "list"
        )
        yield from workers(
            delayed(_run)(work, shared, None, number, *task) for number, task in enumerate(tasks)
        )


def _run(
    work: Callable[..., Any], shared: object, on_finish: Any, number: int, arguments: Any, count: int
) -> tuple[int, int, Any]:
    with one_blas_thread(), FLOAT64.working():
        return (
            number,
            count,
            work(_unpickled(shared) if isinstance(shared, bytes) else shared, on_finish, *arguments),
        )


@lru_cache(maxsize=1)
def _unpickled(shared: bytes) -> object:
    """A worker derives and compiles a problem once, not once for each batch."""
    return pickle.loads(shared)
