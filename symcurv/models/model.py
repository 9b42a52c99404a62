"""A model: a smooth function of inputs and parameters, written once."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np
from sympy import Expr

from symcurv.arithmetic import FLOAT64, Arithmetic, Array, Numbers
from symcurv.arrays import as_array, side_by_side
from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula, exact, natural_order, read_formula, to_text
from symcurv.expressions.parser import equation
from symcurv.models.derivation import Derivation, derive
from symcurv.models.formulas import FormulaRows, SystemRows
from symcurv.models.maps import RowMap
from symcurv.models.names import labels_of, read_names, read_parameters
from symcurv.models.points import read_point
from symcurv.models.slips import refuse_e_for_exp, slips
from symcurv.wording import listed


def _right_side(given: object) -> Formula:
    """Of text such as y = a*x or f(x) = a*x. Anything else is read whole."""
    name, right = equation(given) if isinstance(given, str) else (None, given)
    formula = read_formula(right)
    if name in formula.names:
        raise InputError(f"{quoted(name)} is on both sides of the formula. Solve for it")
    return formula


class Model:
    """A formula, as text or a SymPy expression, or a list of them with one for each output.

    Without `inputs`, the input is x.
    Without `parameters`, they are the names that are not inputs, in natural order (b2 before b10).
    """

    inputs: tuple[str, ...]
    parameters: tuple[str, ...]
    outputs = 1
    row_cost = 8  # about how many numbers an evaluation keeps per row; it sets the size of a block of rows
    _inputs_guessed = _parameters_guessed = _may_hold_slips = False

    def __init__(
        self, formula: str | Expr | Formula | Sequence[Any], inputs: object = None, parameters: object = None
    ) -> None:
        self._formulas = tuple(map(_right_side, formula if isinstance(formula, list | tuple) else [formula]))
        self.outputs = len(self._formulas)
        self._inputs_guessed, self._parameters_guessed = inputs is None, parameters is None
        self.inputs = ("x",) if inputs is None else read_names(inputs, "inputs")
        self.parameters = read_parameters(self._formulas, parameters, self.inputs)
        if self._parameters_guessed:
            self._may_hold_slips = True
            self._refuse_mistaken_constant()
            refuse_e_for_exp(self._formulas, self.parameters, self.inputs)

    @staticmethod
    def from_function(
        function: Callable[..., Any], inputs: object = None, parameters: object = None
    ) -> "Model":
        """The formula of a NumPy function f(x, a, b, ...), as written for `curve_fit`, in argument order.

        With several `inputs`, its first argument holds them all. `parameters` names those of f(x, *p).
        """
        from symcurv.models.tracing import require_agreement, traced

        model = Model(*traced(function, inputs, parameters))
        require_agreement(function, model)
        return model

    def _refuse_mistaken_constant(self) -> None:
        """A formula that uses no input most likely has one among the names taken for parameters."""
        if (
            not self.inputs
            or len(self.parameters) == 1
            or any(set(self.inputs) & set(f.names) for f in self.formulas)
        ):
            return
        likely = {name.casefold() for name in ("x", *self.inputs)}
        if self._inputs_guessed or any(name.casefold() in likely for name in self.parameters):
            raise InputError(
                f"the formula does not use {listed(self.inputs)}, so it would ignore the data's inputs. Say "
                f"which of {listed(self.parameters)} are inputs, with inputs=[...]. If the model is meant "
                "to be constant, list its parameters=[...]"
            )

    @property
    def formulas(self) -> tuple[Formula, ...]:
        return self._formulas

    @property
    def formula(self) -> Formula:
        if len(self.formulas) > 1:
            raise InputError("the model has several formulas; see model.formulas")
        return self.formulas[0]

    @property
    def expression(self) -> Expr:
        return self.formula.expression

    @property
    def derivation(self) -> Derivation:
        return derive(self.formulas, self.parameters, self.inputs)

    @property
    def slips(self) -> list[str]:
        """Notes on parameters that may have been meant otherwise, unless the user has listed them."""
        return slips(self.formulas, self.parameters, self.inputs) if self._may_hold_slips else []

    def __call__(self, x: object, theta: object) -> Array:
        """The model's values on the rows of x, in float64: (rows,), or (rows, outputs)."""
        point = read_point(theta, self.parameters, "theta").floats
        with FLOAT64.working():
            values = self.bind(FLOAT64, self.read_inputs(x).floats).values(point)
        return values if self.outputs == 1 else values.reshape(-1, self.outputs)

    def substitute(self, values: Mapping[Any, object]) -> "Model":
        """Fixes or shares parameters: each becomes a number or a formula. New names become parameters."""
        if not isinstance(values, Mapping):
            raise InputError(f"substitute takes a mapping from parameters to values; got {quoted(values)}")
        names = read_names(list(values), "the substituted parameters")
        if unknown := [name for name in names if name not in self.parameters]:
            raise InputError(f"{listed(unknown)} is not among the parameters {listed(self.parameters)}")
        formulas = {
            name: read_formula(value if isinstance(value, str | Formula) else exact(value))
            for name, value in zip(names, values.values(), strict=True)
        }
        used = {name for formula in formulas.values() for name in formula.names}.difference(self.inputs)
        kept = [name for name in self.parameters if name not in formulas or name in used]
        return self._substituted(formulas, (*kept, *natural_order(used.difference(kept))))

    def _substituted(self, formulas: dict[str, Formula], parameters: tuple[str, ...]) -> "Model":
        model = Model([formula.substitute(formulas) for formula in self.formulas], self.inputs, parameters)
        model._may_hold_slips = self._may_hold_slips
        return model

    def read_inputs(self, x: object) -> Numbers:
        """x, checked, as (rows, inputs)."""
        numbers, count = Numbers.measured(self._by_name(x), "x"), len(self.inputs)
        if numbers.shape[:1] == (0,):
            raise InputError("the data are empty: x has no rows")
        if not (numbers.shape[1:] == (count,) or (len(numbers.shape) == 1 and count == 1)):
            wanted = "(N,) or (N, 1)" if count == 1 else f"(N, {count})"
            raise InputError(
                f"x must have shape {wanted}, for the inputs {listed(self.inputs)}; got {numbers.shape}"
            )
        numbers.check()
        return numbers.rearranged(lambda array: np.reshape(array, (len(array), count)))

    def admits(self, x: Array) -> Any:
        """Whether `read_inputs` would take finite inputs, for each data set in (..., rows, inputs)."""
        return True

    def _by_name(self, x: Any) -> object:
        """Columns that bear the inputs' names are taken by name, and others by position."""
        is_table = isinstance(x, Mapping) or hasattr(x, "columns")
        labels = {str(label): label for label in labels_of(x) or ()} if is_table else {}
        missing = [name for name in self.inputs if name not in labels]
        if missing and isinstance(x, Mapping):
            raise InputError(f"x has no column {listed(missing)}")
        if self._parameters_guessed and (self._inputs_guessed or missing):
            self._refuse_ignored_columns(labels)
        if missing:
            self._check_positions(list(labels))
        if missing or not labels:
            return x
        return side_by_side([as_array(x[labels[name]], name) for name in self.inputs])

    def _refuse_ignored_columns(self, labels: Collection[str]) -> None:
        if taken := [name for name in self.parameters if name in labels]:
            raise InputError(
                f"x has a column {listed(taken)}, but the model takes that name for a parameter. Give the "
                "model inputs=[...] with the columns that it uses, or list its parameters=[...]"
            )

    def _check_positions(self, labels: list[str]) -> None:
        """Reading by position must not give one input the column that is named for another."""
        if type(self) is not Model or len(labels) != len(self.inputs):  # a network's names are not the user's
            return
        folded = [name.casefold() for name in self.inputs]
        for label, name in zip(labels, self.inputs, strict=True):
            if label.casefold() != name.casefold() and label.casefold() in folded:
                raise InputError(
                    f"by position, the column {label} of x would be read as the input {name}. "
                    f"Name the columns {listed(self.inputs)}"
                )

    def bind(self, arithmetic: Arithmetic, x: Array) -> RowMap:
        return (FormulaRows if self.outputs == 1 else SystemRows)(self.derivation, arithmetic, x)

    def describe(self) -> dict[str, Any]:
        texts = [*map(to_text, self.formulas)]
        return {
            "kind": "formula",
            "formula": texts if self.outputs > 1 else texts[0],
            "inputs": [*self.inputs],
            "parameters": [*self.parameters],
        }

    def __repr__(self) -> str:
        texts = [str(formula.expression) for formula in self.formulas]
        shown = texts if self.outputs > 1 else texts[0]
        return f"Model({shown!r}, inputs={[*self.inputs]}, parameters={[*self.parameters]})"
