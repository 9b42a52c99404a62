"""The one door to z3: a formula goes in as SMT-LIB text, and plain numbers come out.

z3 can overrun its own time limit, and Python cannot interrupt it. So each query runs in a thread that owns
its z3 context, and is abandoned at the deadline or on Ctrl-C.
"""

import itertools
import math
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeAlias

import flint

from symcurv.algebra.atoms import Ring
from symcurv.algebra.ratios import Polynomial
from symcurv.algebra.terms import Op, Term, number, owner_of, term
from symcurv.prover.deciding.axioms import definitions
from symcurv.prover.deciding.formulas import SIGNS, Formula, HasSign, Joined, all_of

_OPERATORS = {signs: {"==": "=", "!=": "distinct"}.get(name, name) for name, signs in SIGNS.items()}
_FIRST_TURN = 0.2  # seconds; doubled after every four attempts
_MOST_ATTEMPTS = 64
_LARGEST_DEGREE = 2_000  # powers are written out as products


@dataclass(frozen=True)
class Value:
    exact: Term  # a rational or an algebraic number
    near: Any  # a rational


Answer: TypeAlias = dict[int, Value] | bool


class Solver:
    """Its queries share a z3 context, which is slow to make. Each starts afresh, so answers repeat."""

    def __init__(self) -> None:
        self._context: Any = None

    def solve(self, ring: Ring, formula: Formula, deadline: float, integers: bool) -> Answer:
        """Values of the atoms that satisfy the formula; False if there are none; True if z3 cannot tell.

        Without `integers`, integer symbols may take any real value, which z3 finds much easier.
        """
        used, facts = definitions(ring, formula)
        formula = all_of([formula, *facts])
        if isinstance(formula, bool):
            return {} if formula else False
        whole = {v for v in used if integers and ring.atoms[v].meaning.integer}
        lines = [f"(declare-const a{v} {'Int' if v in whole else 'Real'})" for v in sorted(used)]
        for v, (remainder, parity) in itertools.product(sorted(whole), enumerate(["even", "odd"])):
            if (unknown := owner_of(ring.atoms[v].meaning)) and unknown.has(parity):
                lines.append(f"(assert (= (mod a{v} 2) {remainder}))")
        names = {v: f"(to_real a{v})" if v in whole else f"a{v}" for v in used}
        try:
            text = f"{''.join(lines)}(assert {_text(ring, formula, names)})"
        except (OverflowError, ValueError):  # too high a degree, or too long a number to print
            return True
        return self._in_thread(lambda context: _attempts(text, bool(whole), context, deadline), deadline)

    def _in_thread(self, query: Callable[[Any], Answer], deadline: float) -> Answer:
        import z3

        if self._context is None or self._context.abandoned:
            self._context = z3.Context()
            self._context.abandoned = False
        context = self._context
        answer: Future[Answer] = Future()

        def work() -> None:
            try:
                answer.set_result(query(context))
            except z3.Z3Exception:
                answer.set_result(True)
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        try:
            return answer.result(min(max(deadline - time.monotonic(), 0) + 0.05, threading.TIMEOUT_MAX))
        except TimeoutError:
            return True
        finally:
            if not answer.done():
                context.abandoned = True
                context.interrupt()


def _text(ring: Ring, formula: Formula, names: dict[int, str]) -> str:
    ring.check_time()
    if isinstance(formula, Joined):
        parts = " ".join(_text(ring, part, names) for part in formula.parts)
        return f"({'and' if formula.every else 'or'} {parts})"
    assert isinstance(formula, HasSign)
    value, denominator = _term(formula.ratio.numerator, names), formula.ratio.denominator
    if -1 in ring.signs(denominator):  # a ratio has the sign of the product
        value = f"(* {value} {_term(denominator, names)})"
    return f"({_OPERATORS[formula.signs]} {value} 0.0)"


def _term(polynomial: Polynomial, names: dict[int, str]) -> str:
    if polynomial.total_degree() > _LARGEST_DEGREE:
        raise OverflowError
    terms = []
    for powers, coefficient in polynomial.terms():
        size = f"(/ {abs(coefficient.p)}.0 {coefficient.q}.0)"
        factors = "".join(f" {names[v]}" * int(k) for v, k in enumerate(powers) if k)
        terms.append(f"(* 1.0 {size if coefficient > 0 else f'(- {size})'}{factors})")
    return f"(+ 0.0 0.0 {' '.join(terms)})"


def _attempts(text: str, integers: bool, context: Any, deadline: float) -> Answer:
    """The time that z3 needs varies hugely with its method and its order of variables, so they take turns."""
    import z3

    assertions = z3.parse_smt2_string(text, ctx=context)
    for attempt in range(_MOST_ATTEMPTS):
        if (left := deadline - time.monotonic()) <= 0:
            break
        method = z3.Tactic("smt" if integers or attempt % 4 == 1 else "qfnra-nlsat", context)
        if not integers and attempt % 4 > 1:
            method = z3.With(method, shuffle_vars=True, seed=attempt)
        solver = method.solver()
        solver.set(timeout=math.ceil(1000 * min(left, _FIRST_TURN * 2 ** (attempt // 4))), ctrl_c=False)
        solver.add(assertions)
        if (status := solver.check()) == z3.unsat:
            return False
        if status == z3.sat:
            model = solver.model()
            return {int(name.name()[1:]): _value(model[name]) for name in model if name.name()[0] == "a"}
        if context.abandoned:
            break
    return True


def _value(value: Any) -> Value:
    if not hasattr(value, "poly"):
        return Value(number(near := flint.fmpq(value.as_string())), near)
    coefficients = tuple(int(flint.fmpz(c.as_string())) for c in value.poly())
    root = term(Op.ALGEBRAIC, (coefficients, value.index() - 1))
    return Value(root, flint.fmpq(value.approx(20).as_string()))
