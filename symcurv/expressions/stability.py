"""Rewriting a formula so that its derivatives stay finite wherever the true ones are.

Sigmoids. 1/(1 + exp(u)) and its relatives become logistic and softplus, whose derivatives do not overflow.
1 ± erf(u) becomes one call, which keeps the digits of its tail, and so does log(u + sqrt(1 + u²)).

Powers of zero. Where a row of data makes the base of base^e vanish for all parameters (x^b, or
(1 - exp(-k x))^b, at x = 0), the power is 0 for all e > 0 and so are its derivatives; the chain rule gives
0 log 0 instead. With g the function of the data that vanishes there,

    base^e = (base + is_zero(g))^e * zero_power(g, e),

where is_zero(g) is 1 at g = 0 and 0 elsewhere, and zero_power(g, e) is 1 for g ≠ 0, 0 for g = 0 and e > 0,
and undefined otherwise. Both have derivative 0. A base such as a x + b z vanishes only where all its inputs
do, and there g = 1 - is_zero(x) is_zero(z). In max(x - c, 0)^e, which vanishes on a whole piece, g is
the max.

Whole exponents in the data. An exponent of the inputs alone, as in a^x or (-1)^(x/z), is one exact number on
each row, and allows a negative base where that number is whole. It is tested as a ratio, since x/3 rounds
at x = 6. As with any other condition of a domain, a ball must prove it.

Lost domain. Each of the formula's guards is added as defined(guard): 0 where the guard is finite. So is
whatever these rewritings let SymPy cancel, as the pole in log(1 + exp(1/a)) - softplus(1/a).
"""

from collections.abc import Callable, Collection, Mapping
from functools import cache

import sympy
from sympy import Expr

from symcurv.expressions.building import Formula, lost_from, restrictions
from symcurv.expressions.constants import require_divisor
from symcurv.expressions.functions import is_costly_power
from symcurv.expressions.kinks import kinked, kinks_in
from symcurv.expressions.table import SPELLED
from symcurv.expressions.trees import Call, call, children, is_call, nodes, symbol_finder, with_children


def stabilised(formula: Formula, inputs: Collection[sympy.Symbol]) -> Expr:
    symbols = symbol_finder()
    met: dict[Expr, None] = {}

    def is_data(node: Expr) -> bool:
        return bool(symbols(node)) and symbols(node).issubset(inputs)

    @cache
    def rewrite(original: Expr) -> Expr:
        if not symbols(original):
            return original
        operands = [rewrite(child) for child in children(original)]
        if original.is_Pow and original.exp < 0:
            require_divisor(operands[0])
        node = _with_sigmoids(with_children(original, operands))
        node = with_zeros(*node.operands) if is_call(node, "power") else node
        met.update(dict.fromkeys(restrictions(node)))
        return node

    def with_zeros(base: Expr, exponent: Expr) -> Expr:
        candidates = [part for part in nodes(base) if is_data(part) and not is_call(part, "is_zero")]
        ramps = [kink for kink in kinks_in(base) if 0 in kink.operands]
        zeros = [part for part in dict.fromkeys(candidates + ramps) if _vanishes(base, [part])]
        used = [part for part in candidates if part.is_Symbol]
        if not zeros and len(used) > 1 and _vanishes(base, used):
            zeros = [1 - sympy.Mul(*(call("is_zero", symbol) for symbol in used))]
        if not zeros:
            return power(base, exponent)
        vanishing = sympy.Mul(*zeros)
        return power(base + call("is_zero", vanishing), exponent) * call("zero_power", vanishing, exponent)

    def power(base: Expr, exponent: Expr) -> Expr:
        if not is_data(exponent):
            return call("power", base, exponent)
        return call("row_power", base, call("parity", *exponent.as_numer_denom()), exponent)

    tree = sympy.Add(rewrite(formula.tree), *(call("defined", rewrite(guard)) for guard in formula.guards))
    return sympy.Add(tree, *(call("defined", guard) for guard in lost_from(tree, met)))


def _with_sigmoids(node: Expr) -> Expr:
    if node.is_Pow and node.exp < 0 and (u := _softplus_argument(node.base)) is not None:
        return call("logistic", -u) ** -node.exp
    if is_call(node, "power") and (u := _softplus_argument(node.operands[0])) is not None:
        return call("exp", node.operands[1] * call("softplus", u))
    if is_call(node, "log") and (u := _softplus_argument(node.operands[0])) is not None:
        return call("softplus", u)
    if is_call(node, "log") and (u := _arsinh_argument(node.operands[0])) is not None:
        return call("arsinh", u)
    if node.is_Add and len(node.args) == 2:
        constant, (weight, erf) = node.args[0], node.args[1].as_coeff_Mul()
        if is_call(erf, "erf") and constant in (weight, -weight):
            return constant * call("erf_tail", -weight / constant * erf.operands[0])
    if node.is_Mul:
        for factor in node.args:
            if is_call(factor, "exp") and (mirror := call("logistic", -factor.operands[0])) in node.args:
                return node / (factor * mirror) * call("logistic", factor.operands[0])
    return node


def _softplus_argument(node: Expr) -> Expr | None:
    """u, if the node is 1 + exp(u)."""
    if node.is_Add and len(node.args) == 2 and node.args[0] == 1 and is_call(node.args[1], "exp"):
        return node.args[1].operands[0]
    return None


def _arsinh_argument(node: Expr) -> Expr | None:
    """u, if the node is u + sqrt(1 + u²)."""
    roots = (term for term in node.args if is_call(term, "power") and term.operands[1] == sympy.S.Half)
    return next(
        (node - root for root in roots if node.is_Add and root.operands[0] == 1 + (node - root) ** 2), None
    )


def _vanishes(base: Expr, parts: Collection[Expr]) -> bool:
    """Whether the base is 0 where all the parts are, wherever it is defined."""
    return bool(specialiser(dict.fromkeys(parts, sympy.S.Zero))(base) == 0)


def specialiser(values: Mapping[Expr, Expr]) -> Callable[[Expr], Expr]:
    """A function from a tree to its value, wherever it is defined, when some subtrees have these values."""

    @cache
    def specialised(node: Expr) -> Expr:
        if node in values:
            return values[node]
        operands = [specialised(child) for child in children(node)]
        if sympy.zoo in operands or sympy.nan in operands:
            return sympy.nan
        if node.is_Pow and is_costly_power(*operands):
            return call("power", *operands)
        if not isinstance(value := with_children(node, operands), Call):
            return value
        if value.name == "maximum":
            return kinked("max", operands)
        if value.name in SPELLED and operands[-1] in (0, 1) and all(u.is_Rational for u in operands):
            known = SPELLED[value.name].exact(*operands)
            return known if known.is_Rational else value
        if value.name in ("is_zero", "zero_power") and operands[0].is_Rational:
            return sympy.Integer(int((operands[0] == 0) == (value.name == "is_zero")))
        if value.name in ("power", "row_power") and (operands[0] == 1 or operands[-1] == 0):
            return sympy.S.One
        return value

    return specialised
