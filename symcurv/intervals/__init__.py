"""Arrays of intervals with float64 ends. One promise: the result contains the true value at every point that
went in, among those where it is defined.

`rounding` and `products` prove that for + − × ÷ and sums, and `kernels` and `elementary` for the functions.
"""

from symcurv.intervals.interval import Interval

__all__ = ["Interval"]
