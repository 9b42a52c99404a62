"""Symbolic-numeric verification of curvature in least-squares and neural-network learning.

Names load on first use, so that `symcurv --help` or a float64 fit does not pay for z3 or Matplotlib.
"""

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from typing import TYPE_CHECKING

from symcurv.errors import InputError as InputError

if TYPE_CHECKING:
    from symcurv import theory as theory
    from symcurv.branching import GlobalMinimum as GlobalMinimum
    from symcurv.branching import StationaryPoints as StationaryPoints
    from symcurv.branching import global_minimum as global_minimum
    from symcurv.branching import stationary_points as stationary_points
    from symcurv.certificates import Certificate as Certificate
    from symcurv.certificates import Verdict as Verdict
    from symcurv.certificates import certify as certify
    from symcurv.certificates import check as check
    from symcurv.expressions import logistic as logistic
    from symcurv.expressions import softplus as softplus
    from symcurv.models import MLP as MLP
    from symcurv.models import Model as Model
    from symcurv.models import Objective as Objective
    from symcurv.models import Problem as Problem
    from symcurv.models import ProductUnits as ProductUnits
    from symcurv.prover import Argument as Argument
    from symcurv.prover import Proof as Proof
    from symcurv.prover import claim as claim
    from symcurv.prover import indefinite as indefinite
    from symcurv.prover import positive_semidefinite as positive_semidefinite
    from symcurv.prover import prove as prove
    from symcurv.solvers import Fit as Fit
    from symcurv.solvers import Fits as Fits
    from symcurv.solvers import Stop as Stop
    from symcurv.solvers import fit as fit
    from symcurv.solvers import fit_many as fit_many
    from symcurv.solvers import grow as grow
    from symcurv.solvers import multistart as multistart
    from symcurv.spectra import Spectrum as Spectrum
    from symcurv.spectra import hessian_spectrum as hessian_spectrum
    from symcurv.spectra import lowest_eigenpairs as lowest_eigenpairs
    from symcurv.spectra import spectrum as spectrum
    from symcurv.status import Status as Status
    from symcurv.theory import Singularities as Singularities
    from symcurv.theory import singularities as singularities

_EXPORTS = {
    "branching": ["GlobalMinimum", "StationaryPoints", "global_minimum", "stationary_points"],
    "certificates": ["Certificate", "Verdict", "certify", "check"],
    "expressions": ["logistic", "softplus"],
    "models": ["MLP", "Model", "Objective", "Problem", "ProductUnits"],
    "prover": ["Argument", "Proof", "claim", "indefinite", "positive_semidefinite", "prove"],
    "solvers": ["Fit", "Fits", "Stop", "fit", "fit_many", "grow", "multistart"],
    "spectra": ["Spectrum", "hessian_spectrum", "lowest_eigenpairs", "spectrum"],
    "status": ["Status"],
    "theory": ["Singularities", "singularities"],
}
_HOMES = {name: package for package, names in _EXPORTS.items() for name in names}


class _CheckoutFinder:
    """In a checkout, proofs/ and numerics/ lie beside this package. Only an install puts them inside."""

    @staticmethod
    def find_spec(name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name not in ("symcurv.proofs", "symcurv.numerics"):
            return None
        return PathFinder.find_spec(name, [os.path.dirname(__path__[0])])


if not os.path.isdir(os.path.join(__path__[0], "proofs")):
    sys.meta_path.insert(0, _CheckoutFinder)

if not TYPE_CHECKING:
    __all__ = ["InputError", "theory", *_HOMES]

    def __getattr__(name: str) -> object:
        if name == "theory":
            return import_module("symcurv.theory")
        if name not in _HOMES:
            raise AttributeError(f"module 'symcurv' has no attribute {name!r}")
        globals()[name] = getattr(import_module(f"symcurv.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted(__all__)
