"""What is minimised: a loss summed over data, or any smooth scalar."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import cached_property
from operator import itemgetter
from typing import Any, cast

import numpy as np
from sympy import Expr, Rational

from symcurv.arithmetic import FLOAT64, Arithmetic, Array, Numbers
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, exact, number_text, read_formula, to_text
from symcurv.models.bounds import read_bounds
from symcurv.models.decay import carried_over, decay_in, read_decay
from symcurv.models.derivation import Derivation, derive
from symcurv.models.evaluators import Evaluator, RowBlock, Scalar, SummedLoss, summed_loss
from symcurv.models.formulas import SystemRows
from symcurv.models.groups import GroupedModel
from symcurv.models.landscape import Landscape
from symcurv.models.losses import CrossEntropy, Multinomial, Squares, read_loss
from symcurv.models.maps import RowMap
from symcurv.models.model import Model
from symcurv.models.names import read_parameters
from symcurv.models.networks import Network, TiedNetwork
from symcurv.models.row_checks import notes, refusal

BLOCK_SIZE = 2**16  # numbers in the temporaries of one block of rows
KEPT_BLOCKS = 8  # up to so many are bound once. More are bound for each pass, so that memory stays flat.
FEWEST_BLOCK_ROWS = 1024  # below this, matrix products lose speed


class System(Model):
    """Formulas with no data. Each is a row."""

    def __init__(self, formulas: Iterable[object], parameters: object) -> None:
        if isinstance(formulas, str) or not (isinstance(formulas, Iterable) or hasattr(formulas, "tolist")):
            raise InputError(f"the residuals must be a list of formulas; got {quoted(formulas)}")
        self._formulas = tuple(read_formula(formula) for formula in formulas)
        if not self.formulas:
            raise InputError("the list of residuals is empty")
        self.inputs, self.parameters = (), read_parameters(self.formulas, parameters, ())

    def _substituted(self, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> Model:
        return System([formula.substitute(formulas) for formula in self.formulas], parameters)

    def bind(self, arithmetic: Arithmetic, x: Array) -> RowMap:
        return SystemRows(self.derivation, arithmetic)

    def describe(self) -> dict[str, Any]:
        return {
            "kind": "system",
            "formulas": [*map(to_text, self.formulas)],
            "parameters": [*self.parameters],
        }

    def __repr__(self) -> str:
        return f"System({[str(formula.expression) for formula in self.formulas]})"


class Problem(Landscape):
    """E = |r|²/2 + weight_decay |θ|²/2, with one residual r = (f - y)/sigma per row and output.

    `weight_decay` may have an entry for each parameter: a sequence, or a mapping whose other names get 0.
    With a formula ℓ in f and y as the `loss`, Σ ℓ(f/sigma, y/sigma) takes the place of |r|²/2.
    `absolute_sigma` takes sigma as the noise's standard deviation, so that the errors are not rescaled.
    """

    skipped_rows: tuple[int, ...] = ()  # those that `from_formula` left out for a missing value
    response = "y"  # the left side of that formula

    def __init__(
        self,
        model: Model,
        x: object,
        y: object,
        sigma: object = None,
        weight_decay: object = 0,
        *,
        loss: object = "squares",
        bounds: object = None,
        absolute_sigma: bool = False,
    ) -> None:
        if not isinstance(model, Model):
            raise InputError(f"the model must be a Model, MLP or ProductUnits; got {type(model).__name__}")
        super().__init__(model.parameters)
        self.model, self.is_network = model, isinstance(model, Network | TiedNetwork)
        self.x = model.read_inputs(x)
        self.rows = len(self.x)
        if isinstance(model, System) and len(model.formulas) != self.rows:
            raise InputError(f"the system has {len(model.formulas)} residuals, but x has {self.rows} rows")
        self.loss_function = read_loss(loss).for_outputs(model.outputs)
        self.y = self._column(self.loss_function.targets(Numbers.measured(y, "y"), self.rows), "y")
        self.sigma = None if sigma is None else self._sigma(sigma)
        self.weight_decay = read_decay(self.for_each_level(weight_decay), self.parameters)
        self.loss_function.check(self.y, self.sigma)
        if not isinstance(absolute_sigma, bool | np.bool_):
            raise InputError(f"absolute_sigma must be True or False; got {quoted(absolute_sigma)}")
        self.absolute_sigma = bool(absolute_sigma)
        self.is_sum_of_squares = isinstance(self.loss_function, Squares)
        self.is_classifier = isinstance(self.loss_function, CrossEntropy)
        self.has_decay = self.weight_decay != 0
        if isinstance(model, GroupedModel):
            codes = model.codes(self.x.rounded)
            self.groups = {
                name: np.array(levels, object)[codes[name]] for name, levels in model.levels.items()
            }
        self.bounds = read_bounds(self.for_each_level(bounds), self.parameters)

    @staticmethod
    def from_formula(formula: str, data: Any, **options: Any) -> "Problem":
        """A formula such as "rate ~ Vm[state]*conc/(K + conc)", on a frame, a mapping of columns or a file.

        The options are those of `Problem`, where `sigma` may name a column, and `fix`, `decimal` and
        `parameters`. Rows with a missing value are skipped.
        """
        from symcurv.tables import read_regression  # it builds on this module

        if "by" in options:
            raise InputError("a Problem is one fit; write a[column] for each parameter, or use fit_many")
        return read_regression(data, formula, **options).problem

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """On how the formula was read, and by `from_formula` the data."""
        return tuple(notes(self.model, self.x))

    def require_values(self) -> None:
        if self._refusal:
            raise InputError(self._refusal)

    @cached_property
    def _refusal(self) -> str | None:
        return refusal(self.model, self.x)

    @property
    def skipped(self) -> int:
        return len(self.skipped_rows)

    @classmethod
    def from_residuals(
        cls,
        residuals: Iterable[object],
        parameters: object = None,
        weight_decay: object = 0,
        *,
        bounds: object = None,
    ) -> "Problem":
        system = System(residuals, parameters)
        rows = len(system.formulas)
        return cls(system, np.zeros((rows, 0)), np.zeros(rows), weight_decay=weight_decay, bounds=bounds)

    def for_each_level(self, given: Any) -> Any:
        return self.model.for_each_level(given) if isinstance(self.model, GroupedModel) else given

    @property
    def decays(self) -> tuple[Expr, ...]:
        """Each parameter's weight decay."""
        decay = self.weight_decay
        return decay if isinstance(decay, tuple) else (decay,) * len(self.parameters)

    @cached_property
    def is_regularised(self) -> bool:  # type: ignore[override]
        spared = {name for name, decay in zip(self.parameters, self.decays, strict=True) if decay == 0}
        return not spared or (isinstance(self.model, Network) and spared.isdisjoint(self.model.links))

    @cached_property
    def shifts(self) -> Array:  # type: ignore[override]
        """A softmax ignores what is added to all its weights from one source, unless they decay."""
        model = self.model
        if not (isinstance(self.loss_function, Multinomial) and isinstance(model, Network)):
            return Landscape.shifts
        by_source, decays = model.positions[-1].T, self.decays
        return by_source[
            [model.final.is_linear and not any(decays[i] != 0 for i in row) for row in by_source]
        ]

    @property
    def observations(self) -> int:
        """How many numbers of y are free. The probabilities of a row's classes add up to 1."""
        return self.rows * (self.model.outputs - isinstance(self.loss_function, Multinomial))

    def with_model(self, model: Model, weight_decay: object = None) -> "Problem":
        """The same data and options, with another model. Parameters keep their decay, unless it is given."""
        decay = carried_over(self.weight_decay, self.model, model) if weight_decay is None else weight_decay
        return self._like(model, self.x, self.y, self.sigma, decay)

    def with_y(self, y: object) -> "Problem":
        return self._like(self.model, self.x, y, self.sigma, self.weight_decay)

    def as_squares(self, y: Array | None = None, sigma: Array | None = None) -> "Problem":
        """Least squares at the same x, perhaps with another y and sigma, which are not checked."""
        other = copy(self)
        other._evaluators = {}
        other.y = self.y if y is None else Numbers(y.reshape(self._shape), "y")
        other.sigma = self.sigma if sigma is None else Numbers(sigma.reshape(self._shape), "sigma")
        other.loss_function, other.is_sum_of_squares, other.is_classifier = read_loss("squares"), True, False
        return other

    def on_rows(self, rows: Array) -> "Problem":
        """The problem on some of its rows, with weight decay in proportion."""
        x, y = (column.rearranged(lambda array: array[rows]) for column in (self.x, self.y))
        sigma = None if self.sigma is None else self.sigma.rearranged(lambda array: array[rows])
        decay = np.array(self.weight_decay, object) * Rational(len(rows), self.rows)
        return self._like(self.model, x, y, sigma, decay)

    def rows_of(self, flags: Any) -> list[int]:
        """The rows of data that have a flag set, among flags for each residual or each entry of J."""
        rows: list[int] = np.flatnonzero(flags.reshape(self.rows, -1).any(axis=1)).tolist()
        return rows

    def holding(self, values: dict[str, Any]) -> "Problem":
        return self.with_model(self.model.substitute(values))

    def _like(self, model: Model, x: object, y: object, sigma: object, weight_decay: object) -> "Problem":
        return Problem(model, x, y, sigma, weight_decay, **self.options_for(model))

    def options_for(self, model: Model) -> dict[str, Any]:
        """The keyword options of a problem like this one."""
        bounds = None if self.bounds is None else self.bounds.on(model.parameters)
        return {"loss": self.loss_function, "bounds": bounds, "absolute_sigma": self.absolute_sigma}

    def _column(self, values: object, name: str) -> Numbers:
        numbers = Numbers.measured(values, name)
        if numbers.shape not in (self._shape, (self.rows, self.model.outputs)):
            each = "row of x" if self.model.outputs == 1 else "row of x and output"
            raise InputError(
                f"{name} must have shape {self._shape}, one value per {each}; got {numbers.shape}"
            )
        numbers.check()
        return numbers.rearranged(lambda array: array.reshape(self._shape))

    @property
    def _shape(self) -> tuple[int, ...]:
        return (self.rows,) if self.model.outputs == 1 else (self.rows, self.model.outputs)

    def _sigma(self, sigma: object) -> Numbers:
        numbers = Numbers.measured(sigma, "sigma")
        if numbers.shape == ():
            numbers.check()
            numbers = numbers.rearranged(lambda one: np.tile(one, self._shape))
        column = self._column(numbers, "sigma")
        for place in np.argwhere(column.rounded <= 0).tolist():
            raise InputError(f"sigma must be positive, but sigma{place} is {column.rounded[*place]:g}")
        return column

    def evaluator(self, arithmetic: Arithmetic) -> SummedLoss:
        return cast(SummedLoss, super().evaluator(arithmetic))

    def _build(self, arithmetic: Arithmetic) -> SummedLoss:
        size = max(FEWEST_BLOCK_ROWS, BLOCK_SIZE // self.model.row_cost)
        count = 1 if isinstance(self.model, System) else -(-self.rows // size)
        size = -(-self.rows // count)

        def blocks() -> Iterator[RowBlock]:
            for start in range(0, self.rows, size):
                rows = itemgetter(slice(start, start + size))
                x, y, sigma = (_rows(column, rows, arithmetic) for column in (self.x, self.y, self.sigma))
                model = self.model.bind(arithmetic, x)
                if arithmetic is not FLOAT64:
                    model.settle(self.x.rearranged(rows))
                yield RowBlock(model, y.ravel(), None if sigma is None else 1 / sigma.ravel())

        decay = decay_in(arithmetic, self.weight_decay) if self.has_decay else None
        source = list(blocks()).__iter__ if count <= KEPT_BLOCKS else blocks
        loss = self.loss_function
        return summed_loss(loss)(
            arithmetic, loss, source, size * self.model.row_cost * self.model.outputs, decay
        )

    def describe(self) -> dict[str, Any]:
        decay = self.weight_decay
        return {
            # A reader that knows only squares must not take another loss for them.
            "kind": "problem" if self.is_sum_of_squares else "problem with a loss",
            "model": self.model.describe(),
            "x": self.x.texts(),
            "y": self.y.texts(),
            "sigma": None if self.sigma is None else self.sigma.texts(),
            "weight_decay": [*map(number_text, decay)] if isinstance(decay, tuple) else number_text(decay),
            **self._described_bounds(),
        } | ({} if self.is_sum_of_squares else {"loss": self.loss_function.name})

    def __repr__(self) -> str:
        skipped = f", with {self.skipped:,} more skipped for a missing value" if self.skipped else ""
        return f"<Problem: {self.model!r} on {self.rows:,} rows{skipped}>"


def _rows(column: Numbers | None, rows: Callable[[Array], Array], arithmetic: Arithmetic) -> Any:
    if column is None:
        return None
    if arithmetic is FLOAT64:
        return rows(column.floats)
    return arithmetic.array(column.rearranged(rows))


class Objective(Landscape):
    """Any smooth scalar formula. It goes wherever residuals are not needed."""

    def __init__(
        self, formula: str | Expr | Formula, parameters: object = None, *, bounds: object = None
    ) -> None:
        self.formula = read_formula(formula)
        super().__init__(read_parameters([self.formula], parameters, ()))
        self.bounds = read_bounds(bounds, self.parameters)

    def holding(self, values: dict[str, Any]) -> "Objective":
        formula = self.formula.substitute(
            {name: read_formula(exact(value)) for name, value in values.items()}
        )
        others = tuple(name for name in self.parameters if name not in values)
        return Objective(formula, others, bounds=None if self.bounds is None else self.bounds.on(others))

    @property
    def expression(self) -> Expr:
        return self.formula.expression

    @property
    def derivation(self) -> Derivation:
        return derive((self.formula,), self.parameters, ())

    def _build(self, arithmetic: Arithmetic) -> Evaluator:
        return Scalar(arithmetic, SystemRows(self.derivation, arithmetic))

    def describe(self) -> dict[str, Any]:
        described = {"kind": "objective", "formula": to_text(self.formula), "parameters": [*self.parameters]}
        return described | self._described_bounds()

    def __repr__(self) -> str:
        return f"Objective({str(self.expression)!r}, parameters={[*self.parameters]})"
