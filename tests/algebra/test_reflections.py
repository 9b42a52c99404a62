from symcurv.algebra.reflections import parity, table_reflection
from symcurv.expressions.table import FUNCTIONS


def test_the_tables_odd_and_even_functions():
    odd = dict.fromkeys(["sin", "tan", "atan", "sinh", "tanh", "erf"], -1)
    assert {name: sign for name in FUNCTIONS if (sign := parity(name))} == odd | {"cos": 1, "cosh": 1}


def test_an_offset_counts_and_a_one_sided_domain_does_not():
    assert table_reflection("logistic") == (-1, 1)
    assert table_reflection("sqrt") is None  # both sides agree at 0, the one point where both are defined
