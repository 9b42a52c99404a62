"""The checked front door to E and its derivatives, the same in every arithmetic."""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from symcurv import limits
from symcurv.arithmetic import EXACT, FLOAT64, Arithmetic, Array, Balls, Numbers, Precise
from symcurv.errors import InputError
from symcurv.models.bounds import Bounds
from symcurv.models.evaluators import Evaluator, LeastSquares
from symcurv.models.points import read_array, read_point

HIGHEST_ORDER = 12


class CheckedDerivatives(ABC):
    """θ and v are sequences, or mappings from the parameters' names."""

    parameters: tuple[str, ...]
    arithmetic: Arithmetic

    @property
    @abstractmethod
    def _evaluator(self) -> Evaluator: ...

    def loss(self, theta: object) -> Any:
        return self._evaluate(self._evaluator.loss, theta)

    def gradient(self, theta: object) -> Any:
        return self._evaluate(self._evaluator.gradient, theta)

    def hessian(self, theta: object) -> Any:
        self.check_dense()
        return self._evaluate(self._evaluator.hessian, theta)

    def hvp(self, theta: object, v: object) -> Any:
        """The Hessian times v, without forming the Hessian of a network."""
        return self._evaluate(lambda point: self._evaluator.hvp(point, self._read(v, "v")), theta)

    def directional(self, theta: object, v: object, order: int = 1) -> Any:
        """The derivative of E(θ + t v) of the given order, at t = 0."""
        k = limits.whole_number("order", order, 0, HIGHEST_ORDER)
        return self._evaluate(
            lambda point: self._evaluator.series([point, self._read(v, "v")], k)[k] * math.factorial(k), theta
        )

    def residuals(self, theta: object) -> Any:
        return self._evaluate(self._least_squares.residuals, theta)

    def jacobian(self, theta: object) -> Any:
        return self._evaluate(self._least_squares.jacobian, theta)

    def gauss_newton(self, theta: object) -> Any:
        """JᵀJ."""
        self.check_dense()
        return self._evaluate(self._least_squares.gauss_newton, theta)

    def residual_curvature(self, theta: object) -> Any:
        """S = Σ r ∇²r. The Hessian is JᵀJ + S + weight_decay I."""
        self.check_dense()
        return self._evaluate(self._least_squares.residual_curvature, theta)

    def check_dense(self) -> None:
        if len(self.parameters) > limits.DENSE_SIZE:
            raise InputError(
                f"a dense Hessian of {len(self.parameters):,} parameters is past the limit of "
                f"{limits.DENSE_SIZE:,}; use hvp, lowest_eigenpairs or a Krylov method such as trust-lanczos"
            )

    @property
    def _least_squares(self) -> LeastSquares:
        return _with_residuals(self._evaluator)

    def _evaluate(self, method: Any, theta: object) -> Any:
        return self.arithmetic.export(self.arithmetic.run(method, self._read(theta, "theta")))

    def _read(self, theta: Any, role: str) -> Array:
        is_ready = self.arithmetic is FLOAT64 and type(theta) is np.ndarray and theta.dtype == np.float64
        if is_ready and theta.shape == (len(self.parameters),) and _is_finite(theta):
            ready: Array = theta
            return ready
        return read_array(theta, self.parameters, role, self.arithmetic)


class Landscape(CheckedDerivatives):
    """A piecewise smooth scalar E(θ). Its own methods work in float64.

    A solver or a proof that needs more than smoothness asks for it by the attributes below.
    """

    arithmetic = FLOAT64
    is_sum_of_squares = False  # E is |r|²/2, plus any weight decay
    is_classifier = False  # E is a cross-entropy of logits, plus any weight decay
    has_decay = False
    is_regularised = False  # every parameter decays, but perhaps for a network's biases
    is_network = False  # its results are put in the papers' words
    shifts: Array = np.empty((0, 0), int)  # in each row, parameters to which E lets one number be added
    bounds: Bounds | None = None
    groups: dict[str, Array] | None = None  # each row's level, for each column that parameters vary with

    def __init__(self, parameters: tuple[str, ...]) -> None:
        self.parameters = parameters
        self._evaluators: dict[Arithmetic, Evaluator] = {}

    def precise(self, digits: int = 50) -> CheckedDerivatives:
        """The same methods in mpmath."""
        return _View(self, Precise(limits.whole_number("digits", digits, 1, limits.DIGITS)))

    def exact(self) -> CheckedDerivatives:
        """The same methods in SymPy. θ and the data may hold symbols."""
        return _View(self, EXACT)

    def balls(self, digits: int = 50) -> CheckedDerivatives:
        """The same methods in Arb: each result contains the true value. θ may hold balls."""
        return _View(
            self, Balls(math.ceil(3.33 * limits.whole_number("digits", digits, 1, limits.DIGITS)) + 32)
        )

    def derivatives(self, points: object) -> tuple[Array, Array, Array]:
        """E, its gradient and its Hessian at each row of `points`, at a small part of the cost of a loop."""
        self.check_dense()
        floats = Numbers(points, "points").floats
        if floats.shape[1:] != (len(self.parameters),) or not len(floats):
            raise InputError(
                f"points must have a row of {len(self.parameters)} values for each point; got {floats.shape}"
            )
        found: tuple[Array, Array, Array] = FLOAT64.run(self._evaluator.derivatives, floats)
        return found

    def require_values(self) -> None:
        """Refuses rows of data on which no parameters give E a value."""

    def point(self, theta: object, role: str = "theta") -> Numbers:
        return read_point(self.for_each_level(theta), self.parameters, role)

    def for_each_level(self, given: Any) -> Any:
        """A mapping with an entry for each Vm[level] in place of one for Vm."""
        return given

    def floats(self, theta: object, role: str) -> Array:
        """The same point in float64, which may be the caller's own array."""
        return self._read(self.for_each_level(theta), role)

    def evaluator(self, arithmetic: Arithmetic) -> Evaluator:
        """The unchecked, batched layer under the methods above."""
        if arithmetic not in self._evaluators:
            if len(self._evaluators) > 8:  # each holds a copy of the data
                self._evaluators.clear()
            with arithmetic.working():
                self._evaluators[arithmetic] = self._build(arithmetic)
        return self._evaluators[arithmetic]

    def least_squares(self, arithmetic: Arithmetic) -> LeastSquares:
        """The evaluator, for a caller that needs residuals."""
        return _with_residuals(self.evaluator(arithmetic))

    @property
    def _evaluator(self) -> Evaluator:
        return self._evaluators.get(FLOAT64) or self.evaluator(FLOAT64)

    @abstractmethod
    def _build(self, arithmetic: Arithmetic) -> Evaluator: ...

    def holding(self, values: dict[str, Any]) -> "Landscape":
        """E as a function of the other parameters, up to a constant."""
        raise NotImplementedError

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """An exact description in JSON's types, which `from_description` reads."""

    def _described_bounds(self) -> dict[str, Any]:
        return {} if self.bounds is None else {"bounds": self.bounds.describe()}

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"_evaluators": {}}  # lambdified code does not pickle


class _View(CheckedDerivatives):
    def __init__(self, landscape: Landscape, arithmetic: Arithmetic) -> None:
        self._landscape, self.parameters, self.arithmetic = landscape, landscape.parameters, arithmetic

    @property
    def _evaluator(self) -> Evaluator:
        return self._landscape.evaluator(self.arithmetic)


def _is_finite(theta: Array) -> bool:
    return math.isfinite(sum(theta.tolist())) if len(theta) < 50 else bool(np.isfinite(theta).all())


def _with_residuals(evaluator: Evaluator) -> LeastSquares:
    if not isinstance(evaluator, LeastSquares):
        raise InputError("E has no residuals: only a Problem whose loss is squares has them")
    return evaluator
