"""The sentences that explain a stop. Each names what is concerned, and a remedy."""

from math import isclose

from symcurv.solvers.stops import Ending, Reason, Search
from symcurv.wording import counted, rows_named, spoken

_NO_STEP = " along {names}, so this is no minimum, but the method found no step that lowers E. {other_way}."
_MESSAGES = {
    Reason.DEFINITE: "No step lowers E by more than its rounding error. The Hessian is positive definite.",
    Reason.SINGULAR: "No step lowers E by more than its rounding error. The Hessian is singular, and no way "
    "down was found along its kernel.",
    Reason.EXACT_FIT: "The residuals are zero to rounding.",
    Reason.KINK: "The fit ends on a kink{in_rows}, and no step along it or off it lowers E by more than its "
    "rounding error. E has no Hessian there, so standard errors describe one side only.",
    Reason.JAMMED: "The descent stopped on a kink{in_rows}, and E may still fall along it. {go_on}.",
    Reason.SWEEP_LIMIT: "The limit of {sweeps} was reached, with E steepest in {names}. Raise max_sweeps, or "
    "continue from theta.",
    Reason.UNRESPONSIVE: "E does not respond to {names} here, as where a term has saturated or underflowed. "
    "Start where the model varies across the data, or search with more restarts.",
    Reason.LEVEL_VALLEY: "E still falls along {names}, but by less than float64 can show, so this is no "
    "minimum. Try another start, more restarts, or a simpler model.",
    Reason.RUNAWAY: "{names} {grow} without bound while E levels out, so there is no finite minimiser this "
    "way. Fit the simpler model that is the limit, {restrain}, or search with restarts.",
    Reason.SEPARATED: "The model separates the classes. E is 0 to rounding, but no finite logits make it 0, "
    "so the data do not determine the parameters. Add weight decay.",
    Reason.PARTLY_SEPARATED: "The model separates some rows from a class, or a class has no rows. E levels "
    "out as their logits grow with {names}, so there is no finite minimiser this way. Give those a decay.",
    Reason.UNBOUNDED: "E kept falling with {names} until the numbers overflowed, so it may have no minimum. "
    "Check the formula's signs, or try another start.",
    Reason.SLOPE: "The gradient is not zero" + _NO_STEP,
    Reason.NEGATIVE_CURVATURE: "The Hessian has negative curvature" + _NO_STEP,
    Reason.HIGHER_ORDER: "The Hessian is singular, and E falls at a higher order" + _NO_STEP,
    Reason.DOMAIN_EDGE: "E falls with {names} up to the edge of the model's domain, beyond which it is not "
    "finite{in_rows}. Try another start, or fix the value at the edge with Model.substitute.",
    Reason.NOT_SMOOTH: "The derivatives by {names} are not finite{in_rows}, as at an overflow or the edge of "
    "the model's domain. Try another start, or reparametrise so that the edge cannot be reached.",
    Reason.CANCELLATION: "The model's terms in {names} cancel so nearly that rounding error hides the way "
    "down. Centre the inputs, by subtracting their mean, or start from smaller values.",
    Reason.OUTWEIGHED: "The sigma{in_rows} is so small that its rounding error hides the other rows. Raise "
    "it, or impose the constraint with Model.substitute.",
    Reason.OUT_OF_RANGE: "Squares of {names} are beyond the range of float64. Choose units that bring them "
    "nearer to 1.",
    Reason.TOO_LARGE_TO_TELL: "E is level and the Hessian may be singular, but there are too many parameters "
    "to tell a minimum from a plateau or a degenerate saddle. {simplify}.",
    Reason.BAD_INPUT: "This data set was not fitted: {names}.",
}


def message(ending: Ending, method: str, sweeps: int, is_network: bool) -> str:
    return _MESSAGES[ending.reason].format(
        names=spoken(ending.names or [""]),
        restrain="add weight decay" if is_network else "set bounds",
        simplify="Add a little weight decay" if is_network else "Fix those that the data do not determine",
        grow="grow together" if len(ending.names) > 1 else "grows",
        in_rows=f" in {rows_named(ending.rows)}" if ending.rows else "",
        sweeps=counted(sweeps, "sweep"),
        go_on="Raise max_sweeps, or continue from theta" if method == "auto" else "Try method='auto'",
        other_way="Try another start, or restarts"
        if method == "auto"
        else "Try method='auto', or another start",
    )


def search_message(search: Search | None, values: dict[str, float], rivals: list[dict[str, float]]) -> str:
    if search is None:
        return ""
    sentences = [f"A search reached this E in {search.reached} of {counted(search.descents, 'descent')}."]
    for rival in rivals:
        changes = [
            f"{name} = {v:.6g}" for name, v in rival.items() if not isclose(v, values[name], rel_tol=1e-5)
        ]
        sentences.append(f"A different fit is as good, with {spoken(changes)}.")
    return " ".join(sentences)
