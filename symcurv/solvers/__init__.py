"""Descent: one loop over a batch of starts, a method that moves them, and one diagnosis."""

from symcurv.solvers.api import fit, multistart
from symcurv.solvers.many.api import fit_many
from symcurv.solvers.many.fits import Fits
from symcurv.solvers.methods.registry import METHODS
from symcurv.solvers.networks.grow import grow
from symcurv.solvers.result import Fit
from symcurv.solvers.stops import Stop
from symcurv.solvers.traces import Trace

__all__ = ["METHODS", "Fit", "Fits", "Stop", "Trace", "fit", "fit_many", "grow", "multistart"]
