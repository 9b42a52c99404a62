"""What users are told of rows on which a formula has no value: a note of its limit, or a refusal."""

from collections.abc import Iterator, Mapping
from operator import itemgetter

import numpy as np
from sympy import Expr

from symcurv.arithmetic import FLOAT64, Arithmetic, Array, Balls, Numbers
from symcurv.errors import quoted
from symcurv.expressions import Formula
from symcurv.expressions.asymptotics import Limit
from symcurv.models.derivation import Derivation
from symcurv.models.groups import GroupedModel
from symcurv.models.maps import to_front
from symcurv.models.model import Model
from symcurv.models.singular_rows import regular
from symcurv.wording import counted, rows_named, spoken

MOST_CONFIRMED = 20  # rows, in balls
MOST_CASES = 4  # in a note


def _template(model: Model) -> Model | None:
    """The formulas whose inputs are the first columns of x. A network has none to check."""
    return model.template if isinstance(model, GroupedModel) else model if type(model) is Model else None


def _inputs(derivation: Derivation, x: Array) -> list[Array]:
    return list(to_front(x))[: len(derivation.inputs)]


def _undefined(
    derivation: Derivation, arithmetic: Arithmetic, inputs: list[Array], x: Numbers | None = None
) -> Array:
    """Flags for the rows that have no limit, or on which a part that holds only data is undefined."""
    singular = derivation.limits.rows(arithmetic, inputs, x)
    found = np.zeros(inputs[0].shape, bool)
    for pattern, rows, own in [regular(singular, inputs), *singular]:
        if not derivation.limits.exist(pattern):
            found |= rows
            continue
        staged = derivation.at_limit(derivation.staged(0), pattern) if pattern else derivation.staged(0)
        for feature in arithmetic.kernel(staged.features)(*own):
            found |= rows & np.isnan(feature.astype(float, copy=False))
    return found


def _jumping(derivation: Derivation, inputs: list[Array]) -> Array:
    return derivation.limits.jumping(derivation.limits.quantities(FLOAT64, inputs))


def doubtful_rows(model: Model, x: Array) -> Array:
    """Flags that include the rows which `refusal` names, for floats of shape (..., rows, inputs)."""
    if not ((template := _template(model)) and template.derivation.restricts_inputs):
        return np.zeros(x.shape[:-1], bool)
    derivation, inputs = template.derivation, _inputs(template.derivation, x)
    with FLOAT64.working():
        return _undefined(derivation, FLOAT64, inputs) | _jumping(derivation, inputs)


def refusal(model: Model, x: Numbers) -> str | None:
    """Why no parameters can give the model a value on some row. Balls must agree, since floats overflow."""
    if not len(rows := np.flatnonzero(doubtful_rows(model, x.rounded))) or not (template := _template(model)):
        return None
    derivation, some = template.derivation, x.rearranged(itemgetter(rows[:MOST_CONFIRMED]))
    jumps = np.flatnonzero(FLOAT64.run(_jumping, derivation, _inputs(derivation, x.rounded)))
    with (balls := Balls(256)).working():
        is_undefined = _undefined(derivation, balls, _inputs(derivation, balls.array(some)), some)
    if is_undefined.any():
        rows, cause = np.delete(rows, np.flatnonzero(~is_undefined)), "no limit is found there"
    elif len(jumps) and np.isfinite(x.rounded).all():
        rows, cause = jumps, "no one limit is found from the two sides, on both of which the data lie"
    else:
        return None
    values = spoken(
        [
            f"{quoted(name)} is {value:g}"
            for name, value in zip(template.inputs, x.rounded[rows[0]], strict=False)
        ]
    )
    return (
        f"whatever the parameters are, the formula is undefined in {rows_named(rows.tolist())}, "
        f"where {values}, and {cause}. Leave out such rows, or change the formula"
    )


def notes(model: Model, x: Numbers) -> list[str]:
    """On parameters that look like slips, and on each limit that is used."""
    template = _template(model)
    return [*template.slips, *_limits_used(template.derivation, x.rounded)] if template else []


def _limits_used(derivation: Derivation, x: Array) -> Iterator[str]:
    limits = derivation.limits
    for pattern, rows, _ in FLOAT64.run(limits.rows, FLOAT64, _inputs(derivation, x)):
        if limits.exist(pattern):
            (first, *others), where = limits.of_formulas(pattern[0], limits.side(pattern[0])), pattern[:1]
            is_brief = first and not others and len(first.values) <= MOST_CASES and not pattern[1:]
            zeros = spoken([f"{_shown(s.quantity)} = 0" for s in (where if is_brief else pattern)])
            value = f": {_described(first)}" if first and is_brief else ""
            yield f"In {counted(int(rows.sum()), 'row')} with {zeros}, the formula's limit is used{value}."


def _shown(tree: Expr) -> str:
    return str(Formula(tree, (), ()).expression)


def _described(limit: Limit) -> str:
    def condition(signs: Mapping[Expr, int]) -> str:
        parts = [f"{_shown(quantity)} {'>' if sign > 0 else '<'} 0" for quantity, sign in signs.items()]
        parts += [f"{_shown(quantity)} is not 0" for quantity in limit.divisors if quantity not in signs]
        return f" if {spoken(parts)}" if parts else ""

    return "; ".join(_shown(value) + condition(signs) for signs, value in limit.values)
