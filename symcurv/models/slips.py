"""Parameters that look like a slip of the pen. Any name is a legal parameter, so a slip would be fitted."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

import sympy

from symcurv.errors import InputError, quoted
from symcurv.expressions import Formula
from symcurv.expressions.table import FUNCTIONS
from symcurv.expressions.trees import is_call, nodes

_ELEMENTARY = (*FUNCTIONS, "ln", "log10", "log2")  # unlike gamma, nobody calls a parameter so
_LIBRARY_CONSTANT = re.compile(r"(?:np|numpy|jnp|math|scipy|sympy|torch|const|constants)\..+|sp\.e")
_LETTER = re.compile(r"[^\W\d_][0-9]*")


def _raised_to_inputs(formulas: Iterable[Formula], inputs: Collection[str]) -> set[str]:
    """The names that are raised to a power that holds an input."""
    powers = (node for node in nodes(*(formula.tree for formula in formulas)) if is_call(node, "power"))
    pairs = (node.operands for node in powers if node.operands[0].is_Symbol)
    return {base.name for base, exponent in pairs if exponent.has(*map(sympy.Symbol, inputs))}


def refuse_e_for_exp(
    formulas: Iterable[Formula], parameters: Collection[str], inputs: Collection[str]
) -> None:
    """In e^(-k*x) the base would trade off against k, and so spoil it."""
    suspects = [name for name in parameters if name == "e" or name.lower() == "exp"]
    for name in sorted(_raised_to_inputs(formulas, inputs).intersection(suspects)) if suspects else ():
        raise InputError(
            f"{name} would be a parameter here, and not Euler's number. Write exp(...) for {name}^(...), "
            "as in exp(-k*x). If the base is to be fitted, give it another name"
        )


def slips(formulas: Sequence[Formula], parameters: Sequence[str], inputs: Sequence[str]) -> list[str]:
    """A note for each parameter that may have been meant as something else."""
    meant = {name: next(_readings(name, parameters, inputs), None) for name in parameters}
    if "E" in parameters and "E" in _raised_to_inputs(formulas, inputs):
        meant["E"] = "exp(...) for E^(...)"
    return [f"{quoted(name)} is a parameter. Did you mean {other}?" for name, other in meant.items() if other]


def _readings(name: str, parameters: Collection[str], inputs: Sequence[str]) -> Iterator[str]:
    lower = name.lower()
    if lower in ("pi", "π"):
        yield "the constant pi"
    if _LIBRARY_CONSTANT.fullmatch(lower):
        yield "a library's constant, which must be written as a number, pi or exp(1)"
    if lower in _ELEMENTARY:
        yield f"the function {lower}(...)"
    for x in inputs:
        if lower == x.lower() and (len(x) > 1 or x == "x"):  # T may well be a period, and t the time
            yield f"the input {quoted(x)}"
        if name.endswith(x) and (front := name.removesuffix(x)):
            if front.lower() in _ELEMENTARY:
                yield quoted(f"{front.lower()}({x})")
            if front in parameters or front in inputs or front == "pi" or _LETTER.fullmatch(front):
                yield quoted(f"{front}*{x}")
        if name in (f"{x}2", f"{x}3") and f"{x}1" not in parameters:
            yield quoted(f"{x}^{name[-1]}")
