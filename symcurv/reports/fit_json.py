"""What `symcurv fit --json` prints."""

from __future__ import annotations

from math import isfinite
from typing import TYPE_CHECKING, Any

from symcurv.reports.fit_summary import quick_intervals
from symcurv.tables import Regression

if TYPE_CHECKING:
    from symcurv.branching import GlobalMinimum
    from symcurv.certificates import Certificate
    from symcurv.solvers import Fit


def as_json(
    data: Regression, fit: Fit, proof: Certificate | None, quantities: dict[str, str]
) -> dict[str, Any]:
    return outcome_as_json(data, fit, proof, quantities) | reading_as_json(data)


def _inference_as_json(fit: Fit, quantities: dict[str, str]) -> dict[str, Any]:
    if fit.stop == "invalid":
        return {"intervals": {}, "derived": {}, "statistics": None}
    found = fit.statistics
    return {
        "intervals": {name: [*map(_finite, ends)] for name, ends in quick_intervals(fit).items()},
        "derived": {name: _with_nulls(fit.derive(formula)) for name, formula in quantities.items()},
        "statistics": _with_nulls(found)
        | {"correlations": [[*pair, value] for pair, value in found.correlations.items()]},
    }


def _with_nulls(record: object) -> dict[str, Any]:
    return {key: _finite(value) if isinstance(value, float) else value for key, value in vars(record).items()}


def outcome_as_json(
    data: Regression, fit: Fit, proof: Certificate | None, quantities: dict[str, str]
) -> dict[str, Any]:
    return {
        "parameters": {
            name: {"value": _finite(value), "stderr": _finite(error)}
            for name, value, error in zip(fit.parameters, fit.theta, fit.stderr, strict=True)
        },
        "loss": _finite(fit.loss),
        "stop": fit.stop,
        "message": data.in_file_rows(fit.message),
        "verdict": proof.verdict if proof else None,
        "is_global": proof.is_global if proof else None,
        "reason": data.in_file_rows(proof.reason) if proof else None,
    } | _inference_as_json(fit, quantities)


def reading_as_json(data: Regression) -> dict[str, Any]:
    return {
        "formula": f"{data.left} ~ {data.right}",
        "inputs": data.problem.model.inputs,
        "fixed": {name: float(value) for name, value in data.fixed.items()},
        "sigma": data.sigma,
        "columns": data.columns,
        "unused_columns": data.unused,
        "rows": data.problem.rows,
        "skipped": len(data.skipped),
        "skipped_rows": data.skipped,
        "notes": data.notes,
    }


def bounds_as_json(found: GlobalMinimum | None) -> dict[str, Any]:
    if found is None:
        return {}
    bounds = {"lower": _finite(found.lower), "upper": _finite(found.upper)}
    return {"global": {"status": found.status, **bounds, "boxes": found.boxes, "reason": found.reason}}


def _finite(value: float) -> float | None:
    return float(value) if isfinite(value) else None
