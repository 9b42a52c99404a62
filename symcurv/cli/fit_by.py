"""`symcurv fit --by`: the formula on each level's own rows, all in one batch."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from symcurv.errors import InputError

if TYPE_CHECKING:
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit
    from symcurv.tables import Regression


def fit_by(
    data: Regression,
    column: str,
    start: dict[str, Any] | None,
    options: dict[str, Any],
    quantities: dict[str, str],
    certify: Callable[[Regression, Fit], Certificate] | None,
    as_json: bool,
) -> None:
    from symcurv.reports import level_summary, terminal
    from symcurv.solvers import Stop, fit_many

    whole, parts = data.problem, data.split(column)
    if whole.groups:
        raise InputError("--by gives each level parameters of its own, so the formula takes no [column]")
    problems = [part.problem for part in parts.values()]
    with terminal.progress(f"Fitting {len(parts):,} levels"):
        fits = fit_many(
            whole.model,
            [problem.x.floats for problem in problems],
            [problem.y.floats for problem in problems],
            start,
            sigma=whole.sigma and [problem.sigma and problem.sigma.floats for problem in problems],
            **whole.options_for(whole.model),
            **options,
        )
    levels = [
        level_summary.Level(
            name, part, fit, certify(part, fit) if certify and fit.stop != Stop.INVALID else None
        )
        for (name, part), fit in zip(parts.items(), fits, strict=True)
    ]
    if as_json:
        print(json.dumps(level_summary.as_json(data, column, levels, quantities), indent=2, allow_nan=False))
    else:
        level_summary.print_table(data, column, levels, quantities)
