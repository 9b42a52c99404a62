"""Reading what both searches are given: a problem and a box."""

from copy import copy
from typing import Any

import numpy as np

from symcurv.certificates.bounds_format import Ends, require_small
from symcurv.certificates.verify.boxes.region import FARTHEST, Region
from symcurv.errors import InputError
from symcurv.expressions.domains import NONNEGATIVE, POSITIVE
from symcurv.expressions.enclosures import has_proved_sign
from symcurv.models import Landscape
from symcurv.models.bounds import Bounds, read_bounds
from symcurv.wording import listed


def read_region(problem: Any, box: Any, decay_bounds: bool) -> Region:
    """The part of the box that is within the problem's bounds."""
    if not isinstance(problem, Landscape):
        raise InputError(f"a search of a box needs a Problem or an Objective; got a {type(problem).__name__}")
    require_small(problem)
    problem.require_values()
    try:
        given = read_bounds(problem.for_each_level(box), problem.parameters)
    except InputError as error:
        raise InputError(f"the box is empty or malformed: {error}") from None
    sides = [bounds.exact for bounds in (given, problem.bounds) if bounds is not None]
    region = Region(
        problem, [_common(name, [s[name] for s in sides if name in s]) for name in problem.parameters]
    )
    reach = region.below(1.0) if decay_bounds else region.outer
    if missing := np.array(problem.parameters)[~reach.is_finite].tolist():
        decay = ". Weight decay stands in for them only if the loss is never negative" * problem.has_decay
        raise InputError(
            f"the box is infinite or incomplete: give {listed(missing)} a finite low and high end, "
            f"as in {{{missing[0]!r}: (-10, 10)}}{decay * decay_bounds}"
        )
    if (np.where(region.outer.is_finite, region.outer.mag, 0) > FARTHEST).any():
        raise InputError(f"the box's ends must lie within ±{FARTHEST:g}")
    return region


def _common(name: str, ranges: list[Ends]) -> Ends:
    low = high = None
    for start, end in ranges:
        if start is not None and (low is None or has_proved_sign(start - low, NONNEGATIVE)):
            low = start
        if end is not None and (high is None or has_proved_sign(high - end, NONNEGATIVE)):
            high = end
    if low is not None and high is not None and has_proved_sign(low - high, POSITIVE):
        raise InputError(f"the box is empty: its range for {name} is outside the problem's bounds")
    return low, high


def with_bounds(problem: Landscape, bounds: Bounds | None) -> Landscape:
    other = copy(problem)
    other.bounds, other._evaluators = bounds, problem._evaluators
    return other
