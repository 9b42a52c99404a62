"""FLINT and mpmath each keep one working precision for the whole process, so threads must take turns."""

import threading

import mpmath
from flint import ctx


class WorkingPrecision:
    """Inside `with`, both libraries work at `bits`, and no other thread changes that.

    A time limit can interrupt a thread anywhere, and so skip an inner `__exit__`. Therefore only the
    outermost block takes the lock, and this is no generator, whose cleanup could run at some later time.
    """

    _lock = threading.Lock()
    _owner: int | None = None

    def __init__(self, bits: int = 53) -> None:
        self._bits = bits

    @staticmethod
    def is_held_at(bits: int) -> bool:
        return bool(WorkingPrecision._owner == threading.get_ident() and ctx.prec == bits)

    def __enter__(self) -> None:
        self._outermost = WorkingPrecision._owner != threading.get_ident()
        if self._outermost:
            self._lock.acquire()
            WorkingPrecision._owner = threading.get_ident()
        self._before = ctx.prec, mpmath.mp.prec
        ctx.prec = mpmath.mp.prec = self._bits

    def __exit__(self, *_: object) -> None:
        ctx.prec, mpmath.mp.prec = self._before
        if self._outermost:
            WorkingPrecision._owner = None
            self._lock.release()
