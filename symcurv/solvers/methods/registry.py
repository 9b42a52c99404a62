"""The methods by name, and what each needs of a problem."""

from symcurv.errors import InputError, quoted
from symcurv.limits import DENSE_SIZE, SPECTRUM_SIZE
from symcurv.models import Landscape, Problem
from symcurv.solvers.groups import arrow
from symcurv.solvers.groups.method import ArrowAuto
from symcurv.solvers.methods.auto import Auto
from symcurv.solvers.methods.baselines import BPQ, CoordinateDescent, SteepestDescent
from symcurv.solvers.methods.evd import EVD1, EVD2, EVD3
from symcurv.solvers.methods.gauss_newton import GaussNewton
from symcurv.solvers.methods.newton import Newton
from symcurv.solvers.methods.trust import LevenbergMarquardt, TrustExact
from symcurv.solvers.methods.trust_cg import TrustCG
from symcurv.solvers.methods.trust_dogleg import TrustDogleg
from symcurv.solvers.methods.trust_eigen import TrustEigen
from symcurv.solvers.methods.trust_lanczos import TrustLanczos
from symcurv.solvers.networks.classifiers import (
    ClassifierAuto,
    LargeLayeredAuto,
    LayeredAuto,
    is_layered_classifier,
)
from symcurv.solvers.networks.split import width
from symcurv.solvers.networks.training import NetworkAuto
from symcurv.solvers.options import Options
from symcurv.solvers.rule import Method
from symcurv.solvers.starts.squares_first import SquaresFirst
from symcurv.solvers.starts.subsample import MANY_ROWS, SubsampledAuto

LARGEST_DENSE_AUTO = 2_000  # parameters. A dense sweep then takes seconds, and a few hundred MiB.

METHODS: dict[str, type[Method]] = {
    "auto": Auto,
    "evd1": EVD1,
    "evd2": EVD2,
    "evd3": EVD3,
    "bp": SteepestDescent,
    "cd": CoordinateDescent,
    "bpq": BPQ,
    "newton": Newton,
    "gauss-newton": GaussNewton,
    "lm": LevenbergMarquardt,
    "trust-exact": TrustExact,
    "trust-dogleg": TrustDogleg,
    "trust-cg": TrustCG,
    "trust-lanczos": TrustLanczos,
    "trust-eigen": TrustEigen,
}


def method_for(landscape: Landscape, options: Options) -> type[Method]:
    """The method that the options name, or an InputError if it cannot work on this landscape."""
    if not isinstance(landscape, Landscape):
        raise InputError(f"expected a Problem or an Objective; got {type(landscape).__name__}")
    name, size = options.method, len(landscape.parameters)
    if not isinstance(name, str) or name not in METHODS:
        raise InputError(f"unknown method {quoted(name)}; the methods are {', '.join(METHODS)}")
    method = _auto_for(landscape) if name == "auto" else METHODS[name]
    if size == 0:
        raise InputError("the problem has no parameters to fit")
    if method.needs_squares and not landscape.is_sum_of_squares:
        raise InputError(
            f"method {name!r} needs residuals, which only a sum of squares has; try 'trust-exact'"
        )
    if landscape.bounds is not None and not method.honours_bounds:
        able = ", ".join(name for name, other in METHODS.items() if other.honours_bounds)
        raise InputError(f"method {name!r} cannot honour bounds; those that can are {able}")
    if method.dense and size > DENSE_SIZE:
        raise InputError(
            f"method {name!r} forms a dense matrix, which is limited to {DENSE_SIZE:,} parameters, "
            f"and the problem has {size:,}; try 'trust-lanczos'"
        )
    if options.spectrum_every is not None and size > SPECTRUM_SIZE:
        raise InputError(f"spectrum_every is limited to {SPECTRUM_SIZE:,} parameters; try lowest_eigenpairs")
    return method


def _auto_for(landscape: Landscape) -> type[Method]:
    if landscape.groups:
        return ArrowAuto if len(landscape.parameters) > arrow.MOST_DENSE else Auto
    if len(landscape.parameters) > LARGEST_DENSE_AUTO:
        return LargeLayeredAuto if is_layered_classifier(landscape) else TrustLanczos
    if landscape.is_classifier:
        return LayeredAuto if is_layered_classifier(landscape) else ClassifierAuto
    if width(landscape) > 1 and landscape.is_sum_of_squares and landscape.bounds is None:
        return NetworkAuto
    if isinstance(landscape, Problem) and not landscape.is_sum_of_squares:
        return SquaresFirst
    return for_rows(Auto, landscape)


def for_rows(method: type[Method], landscape: Landscape) -> type[Method]:
    """The method, with a head start if it is `auto` and there are enough rows."""
    is_long = landscape.is_sum_of_squares and getattr(landscape, "rows", 0) >= MANY_ROWS
    return SubsampledAuto if method is Auto and is_long else method
