"""What users of R, NumPy, MATLAB, gnuplot, Origin and Excel type, in terms of the table's functions."""

import re

from symcurv.errors import InputError, quoted
from symcurv.expressions.kinks import is_kink_name
from symcurv.expressions.table import ABBREVIATIONS, SPELLED, unknown_function

# Each definition is a formula in u, v and w, which stand for the operands in their order.
_SYNONYMS = {
    "log(u)": "ln",
    "log(u)/log(10)": "log10 lg",
    "log(u)/log(2)": "log2",
    "log(1 + u)": "log1p",
    "u*log(v)": "xlogy",
    "exp(u) - 1": "expm1",
    "2^u": "exp2",
    "10^u": "exp10",
    "u^v": "pow power float_power",
    "u^2": "square",
    "sqrt(u^2 + v^2)": "hypot",
    "log(u + sqrt(u^2 - 1))": "acosh",
    "u*pi/180": "deg2rad radians",
    "u*180/pi": "rad2deg degrees",
    "sin(u*pi/180)": "sind",
    "cos(u*pi/180)": "cosd",
    "tan(u*pi/180)": "tand",
    "logistic(u)": "expit plogis sigmoid",
    "log(u/(1 - u))": "logit qlogis",
    "-softplus(-u)": "log_expit",
    "u + softplus(v - u)": "logaddexp",
    "(1 + erf(u/sqrt(2)))/2": "ndtr pnorm normcdf",
    "exp(-u^2/2)/sqrt(2*pi)": "dnorm normpdf",
    "gamma(u + 1)": "factorial",
    "lgamma(u)": "gammaln loggamma",
    "besselj(u, v)": "jv jn besjn",
    "besselj(v, u)": "besselJ BESSELJ",  # R and Excel put the order last
    "besselj(0, u)": "j0 besj0",
    "besselj(1, u)": "j1 besj1",
    "voigt(u, v, w)": "voigt_profile",
}
_LONGER_FORMS = {
    "log(u)/log(v)": "log LOG",
    "pnorm((u - v)/w) + 0*log(w)": "pnorm normcdf",
    "dnorm((u - v)/w)/w + 0*log(w)": "dnorm normpdf",
    "logistic((u - v)/w) + 0*log(w)": "plogis",
}
_AMBIGUOUS = {
    "log": "is base 10 in Excel and Origin, and natural elsewhere. Write log10 or ln",
    "sinc": "is sin(pi*x)/(pi*x) in NumPy and MATLAB, and sin(x)/x elsewhere. Write out which you mean",
    "square": "is x^2 in NumPy, and a square wave in MATLAB. Write x^2 for the first",
}
_MODULE = re.compile(r"(?:(?:np|numpy|jnp|math|scipy|sp|special|sympy|torch)\.)+")
_CONSTANTS = {"pi": "pi", "e": "exp(1)"}
OPERANDS = "uvw"


def _by_name() -> dict[str, dict[int, str]]:
    found: dict[str, dict[int, str]] = {"pi": {0: "pi"}}
    for definition, names in (_SYNONYMS | _LONGER_FORMS).items():
        count = sum(bool(re.search(rf"\b{operand}\b", definition)) for operand in OPERANDS)
        for name in names.split():
            found.setdefault(name, {})[count] = definition
    counts = dict.fromkeys(ABBREVIATIONS, 1) | {name: len(entry.operands) for name, entry in SPELLED.items()}
    return found | {name: found.get(name, {}) | {count: name} for name, count in counts.items()}


_MEANINGS = _by_name()


def known_as(spelling: str) -> str:
    """Without its module, with a- for arc-, and in lower case unless the case tells something."""
    name = spelling[found.end() :] if (found := _MODULE.match(spelling)) else spelling
    return name if name in _MEANINGS else re.sub("^arc", "a", name.lower())


def is_function(spelling: str) -> bool:
    return (name := known_as(spelling)) in _MEANINGS or is_kink_name(name)


def constant(spelling: str) -> str | None:
    """The formula for a name such as np.pi."""
    return _CONSTANTS.get(spelling[found.end() :]) if (found := _MODULE.match(spelling)) else None


def require_function(spelling: str) -> None:
    if not is_function(spelling):
        name = known_as(spelling)
        raise (
            _ambiguous(spelling)
            if name in _AMBIGUOUS
            else unknown_function(name if "." in spelling else spelling)
        )


def meaning(spelling: str, count: int) -> str:
    """What a call with so many operands is: the name of an entry of the table, or a formula in them."""
    name = known_as(spelling)
    is_any_log = count == 1 and name.lower() == "log" and not spelling.endswith("log")
    if is_any_log or spelling == "square":
        raise _ambiguous(spelling)
    if count not in (forms := _MEANINGS[name]):
        counts = " or ".join(map(str, sorted(forms)))
        example = f", as in {name}({', '.join(SPELLED[name].operands)})" if name in SPELLED else ""
        raise InputError(
            f"{quoted(spelling)} takes {counts} argument{'s' * (counts != '1')}{example}; got {count}"
        )
    return forms[count]


def _ambiguous(spelling: str) -> InputError:
    return InputError(f"{quoted(spelling)} {_AMBIGUOUS[known_as(spelling).lower()]}")
