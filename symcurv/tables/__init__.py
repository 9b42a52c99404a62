"""Data files as people save them, and the problem that a formula such as `y ~ a*x` makes of one."""

from symcurv.tables.columns import rows_in_words
from symcurv.tables.levels import unquoted
from symcurv.tables.regression import Regression, read_regression, split_outside_names

__all__ = ["Regression", "read_regression", "rows_in_words", "split_outside_names", "unquoted"]
