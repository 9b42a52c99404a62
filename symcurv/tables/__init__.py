"""Data files as people save them, and the problem that a formula such as `y ~ a*x` makes of one."""

from symcurv.tables.formula_text import split_outside_names
from symcurv.tables.levels import unquoted
from symcurv.tables.regression import Regression, read_regression

__all__ = ["Regression", "read_regression", "split_outside_names", "unquoted"]
