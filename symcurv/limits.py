"""The stated limits on input. Past them, input is refused before any work is done on it."""

from numbers import Integral

from symcurv.errors import InputError, quoted

FORMULA_LENGTH = 50_000  # characters
FORMULA_NESTING = 50  # brackets, calls and powers inside one another
NUMBER_DIGITS = 4_000  # digits of a literal, and the size of a decimal exponent; Python prints up to 4,300
POWER = 10_000  # a constant exponent
BESSEL_ORDER = 1_000
DIGITS = 2_000  # significant digits asked of precise, spectrum or certify
SPECTRUM_SIZE = 1_000  # rows of a matrix whose eigenvalues are enclosed
CERTIFICATE_SIZE = 2_000  # parameters of a problem that is certified
DENSE_SIZE = 20_000  # parameters of a dense Hessian: 3 GiB in float64
WEIGHTS = 10_000_000  # parameters of a network
FILE_BYTES = 2**30  # a data file or a certificate
WORKBOOK_GROWTH = 50  # a workbook unpacked, over its size. Real ones grow 10 times
WORKBOOK_BYTES = 2**27  # a workbook unpacked
WORKBOOK_TREE_BYTES = 2**23  # one of its rows, or its styles
BOX_SIZE = 32  # parameters of a search through a box
BOX_WORK = 2**24  # its rows × parameters², since each row has a Hessian
SYMMETRIES = 256  # that such a search uses


def whole_number(name: str, value: object, least: int, most: int | None = None) -> int:
    """The argument `name` as an int, or an InputError that gives its range."""
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    span = f"at least {least}" if most is None else f"from {least} to {most:,}"
    raise InputError(f"{name} must be a whole number, {span}; got {quoted(value)}")
