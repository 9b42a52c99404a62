"""E on any data: m rows of symbols, and node functions and losses that are left undefined.

With f_d the output on datum d, E = ½ Σ_d (f_d − t_d)². Differentiation commutes with the sum, so
every derivative of E is the sum of one datum's derivative. Afterwards the target is written
t_d = f_d − r_d: the targets are arbitrary, so the residuals r_d are too. Several outputs have r1, r2, ...
Another loss is any function of one datum's outputs, and `any_loss` is an undefined one.

Sums are kept in a normal form. The summand is expanded, and whatever does not depend on d moves
outside. Two sums that are equal by linearity are then the same polynomial in the same `Sum`s.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import sympy

from symcurv.models import Model

d = sympy.Symbol("d", integer=True)
m = sympy.Symbol("m", integer=True, positive=True)


@cache
def smooth(name: str, *by: int) -> Any:
    """An undefined function, or its derivative `by` the arguments in these places, which count from 1.

    Derivatives are undefined functions too: `name'` with one argument, and `name_1_2` with several.
    """

    def fdiff(call: Any, argindex: int = 1) -> Any:
        derivative = smooth(name + "'") if len(call.args) == 1 else smooth(name, *sorted([*by, argindex]))
        return derivative(*call.args)

    # Without the keyword, SymPy's cache would take a user's function of the same name for this one.
    return sympy.Function(
        "_".join(map(str, [name, *by])), __dict__={"fdiff": fdiff}, has_named_derivatives=True
    )


def datum(name: str) -> Any:
    """A quantity with a value of its own on each datum."""
    return sympy.IndexedBase(name)[d]


phi = smooth("phi")
r, t = datum("r"), datum("t")


def any_loss(*outputs: Any) -> Any:
    """An undefined smooth function of the outputs, which may be another one on each datum."""
    return smooth("L")(*outputs, d)


def total(summand: Any) -> Any:
    """The sum over the data d = 1..m of an expression, or of each entry of a matrix."""
    if isinstance(summand, sympy.MatrixBase):
        return summand.as_immutable().applyfunc(total)
    return _total(sympy.S(summand))


@cache
def _total(summand: Any) -> Any:
    expanded = summand.expand(power_base=False, power_exp=False, log=False, basic=False)
    parts = (term.as_independent(d, as_Add=False) for term in sympy.Add.make_args(expanded))
    return sympy.Add(*(constant * _sum(varying) for constant, varying in parts if constant != 0))


@cache
def _sum(monomial: Any) -> Any:
    return m if monomial == 1 else sympy.Sum(monomial, (d, 1, m))


def output(model: Model, theta: Iterable[Any] | None = None) -> Any:
    """The model's output on datum d, at `theta` or at its own symbols. Several outputs make a column."""
    values = {sympy.Symbol(name): datum(name) for name in model.inputs}
    if theta is not None:
        values |= zip(sympy.symbols(model.parameters), map(sympy.S, theta), strict=True)
    outputs = [formula.expression.xreplace(values) for formula in model.formulas]
    return outputs[0] if len(outputs) == 1 else sympy.ImmutableMatrix(outputs)


@dataclass(frozen=True)
class Derivatives:
    """The derivatives of E with respect to `weights`, for the output `f` on datum d, or a column of outputs.

    `at` holds replacements, made at once after differentiating. `cost` takes the outputs and gives that
    datum's term of E; by default it is half the squared error. Each property is derived on first use.
    """

    f: Any
    weights: Sequence[Any]
    at: Mapping[Any, Any] = field(default_factory=dict)
    cost: Callable[..., Any] | None = None

    @classmethod
    def of(
        cls, model: Model, theta: Iterable[Any] | None = None, cost: Callable[..., Any] | None = None
    ) -> "Derivatives":
        """The derivatives for a model, at `theta` or at its own symbols."""
        weights = sympy.symbols(model.parameters)
        at = {} if theta is None else dict(zip(weights, theta, strict=True))
        return cls(output(model), weights, at, cost)

    @cached_property
    def loss(self) -> Any:
        return total(self._evaluated(self._cost(*self._outputs)))

    @cached_property
    def gradient(self) -> Any:
        return total(self._evaluated(self._error_slopes))

    @cached_property
    def hessian(self) -> Any:
        return total(self._evaluated(self._second(self._error_slopes)))

    @cached_property
    def row(self) -> Any:
        """Row d of the Jacobian J, as a column; there is one for each output."""
        return self._evaluated(self._output_slopes)

    @cached_property
    def gauss_newton(self) -> Any:
        """JᵀJ, weighted by the cost's own Hessian."""
        return total(self.row * self._cost_derivatives[1] * self.row.T)

    @cached_property
    def residual_curvature(self) -> Any:
        """S: the outputs' Hessians, weighted by the cost's slopes."""
        first, *others = (
            weight * self._evaluated(self._second(self._output_slopes[:, k]))
            for k, weight in enumerate(self._cost_derivatives[0])
        )
        return total(sum(others, first))

    @cached_property
    def _outputs(self) -> list[Any]:
        return list(self.f) if isinstance(self.f, Sequence | sympy.MatrixBase) else [self.f]

    def _for_each_output(self, name: str) -> list[Any]:
        count = len(self._outputs)
        return [datum(name if count == 1 else f"{name}{k + 1}") for k in range(count)]

    def _cost(self, *outputs: Any) -> Any:
        if self.cost is not None:
            return self.cost(*outputs)
        return sum((f - t) ** 2 / 2 for f, t in zip(outputs, self._for_each_output("t"), strict=True))

    @cached_property
    def _cost_derivatives(self) -> tuple[Any, Any]:
        free = [sympy.Dummy() for _ in self._outputs]
        slopes = sympy.ImmutableMatrix([self._cost(*free)]).jacobian(free)
        outputs = dict(zip(free, self._outputs, strict=True))
        first, second = (self._evaluated(part.xreplace(outputs)) for part in (slopes, slopes.jacobian(free)))
        return first, second

    @cached_property
    def _error_slopes(self) -> Any:
        error = self._cost(*self._outputs)
        return sympy.ImmutableMatrix([error.diff(weight) for weight in self.weights])

    @cached_property
    def _output_slopes(self) -> Any:
        return sympy.ImmutableMatrix([[f.diff(weight) for f in self._outputs] for weight in self.weights])

    def _second(self, slopes: Any) -> Any:
        n = len(self.weights)
        upper = {(i, j): slopes[i].diff(self.weights[j]) for i in range(n) for j in range(i, n)}
        return sympy.ImmutableMatrix(n, n, lambda i, j: upper[min(i, j), max(i, j)])

    def _evaluated(self, expression: Any) -> Any:
        at = {old: sympy.S(new) for old, new in self.at.items()}
        if self.cost is None:
            data = zip(self._outputs, self._for_each_output("t"), self._for_each_output("r"), strict=True)
            at |= {t: f.xreplace(at) - r for f, t, r in data}
        return expression.xreplace(at)
