"""The limit of a formula on a row where the data leave it undefined for all parameters, as at a dose of 0.

`singularities` finds the quantities of the data whose zeros are such rows. `expansions` expands the formula
as one of them falls to 0, and `cases` settles each sign that this depends on, one case at a time.
"""

from symcurv.expressions.asymptotics.cases import Limit
from symcurv.expressions.asymptotics.singularities import SingularData, singularities

__all__ = ["Limit", "SingularData", "singularities"]
