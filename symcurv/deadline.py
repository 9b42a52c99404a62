"""Time limits, even on work that cannot watch the clock itself, such as SymPy's.

A watchdog thread raises an exception in the working thread, as Ctrl-C would. Unlike an alarm signal, this
works outside the main thread and on every platform. It takes effect between two calls into compiled code.
"""

import ctypes
import math
import threading
import time
from collections.abc import Callable
from numbers import Real
from typing import Any, TypeVar

import numpy as np

from symcurv.errors import InputError, quoted
from symcurv.precision import WorkingPrecision

Result = TypeVar("Result")


class OutOfTime(BaseException):
    """Not an Exception, so that no library's handler swallows it."""


def _require_seconds(timeout: Any) -> None:
    is_number = isinstance(timeout, Real) and not isinstance(timeout, bool)
    if timeout is not None and not (is_number and timeout > 0):
        raise InputError(f"timeout must be a positive number of seconds, or None; got {quoted(timeout)}")


def deadline_after(timeout: float | None) -> float:
    """On the clock of `time.monotonic`, for work that watches it."""
    _require_seconds(timeout)
    return math.inf if timeout is None else time.monotonic() + float(timeout)


def within(timeout: float | None, work: Callable[[], Result]) -> Result:
    """The result of `work()`, or OutOfTime after `timeout` seconds. Waiting for a turn does not count."""
    _require_seconds(timeout)
    done, worker = threading.Event(), ctypes.c_ulong(threading.get_ident())

    def watch() -> None:
        wait = float(min(timeout or math.inf, threading.TIMEOUT_MAX))
        while not done.wait(wait):
            ctypes.pythonapi.PyThreadState_SetAsyncExc(worker, ctypes.py_object(OutOfTime))
            wait = 1.0  # again, in case a finaliser swallowed it

    watchdog = threading.Thread(target=watch, daemon=True)
    # The interruption may land inside the code that restores a setting, so all are restored out here too.
    with WorkingPrecision(), np.errstate(all="ignore"):
        try:
            try:
                watchdog.start()
                return work()
            finally:
                done.set()
                watchdog.join()  # an exception already on its way arrives here at the latest
        finally:
            done.set()
