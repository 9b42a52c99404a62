"""Mizutani and Dreyfus's analysis on a given network: its singular units, and the ζ that opens a way down.

By the claim `split-congruence`, parting two like units has negative curvature for every ζ if N ≠ 0. Otherwise
it has for 0 < ζ < 1 if M has a negative eigenvalue, and outside [0, 1] if M has a positive one. So three
values of ζ tell the cases apart. All of this is in float64, and proves nothing.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from numbers import Real
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from symcurv import limits
from symcurv.arithmetic import FLOAT64, Array, Numbers
from symcurv.errors import InputError, quoted
from symcurv.models import Problem
from symcurv.models.points import read_array
from symcurv.theory.nodes import Setting, read_setting
from symcurv.theory.redundancy import FlaggedUnits, UnitKind, redundant_units
from symcurv.theory.splitting import PartingBlocks, parting_blocks
from symcurv.theory.units import hidden_units
from symcurv.theory.zeta_line import ZetaLine, outer_eigenvalues
from symcurv.wording import counted, spoken

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ROUNDING = 1e-13  # of the Hessian's norm
NEGLIGIBLE = 1e-9  # of the targets' sum of squares: above what a converged fit leaves in M and N
INSIDE, OUTSIDE, END = 0.5, 2.0, 1.0
MOST_SHOWN = 30


@dataclass(frozen=True, eq=False, repr=False)
class Singularity:
    """A unit or a pair, and its line of ζ. That of a single unit lies in the network with the unit split."""

    kind: UnitKind
    layer: int
    nodes: tuple[int, ...]
    distance: float
    share: float | None  # a pair's present ζ, if its outgoing weights are in proportion
    splitting_eigenvalues: Array  # of M, ascending
    mixed_norm: float  # of N
    zeta: float | None  # one at which parting the copies has negative curvature
    curvature: float | None  # along `direction`, at that ζ
    indefinite_for: str
    line: ZetaLine

    @property
    def splitting_eigenvalue(self) -> float:
        return float(self.splitting_eigenvalues[0])

    @property
    def problem(self) -> Problem:
        """The problem in which the line lies."""
        return self.line.problem

    @property
    def theta(self) -> Array | None:
        return None if self.zeta is None else self.line.theta(self.zeta)

    @property
    def direction(self) -> Array | None:
        """The unit vector of negative curvature at `theta`."""
        return None if self.zeta is None else self.line.direction(self.zeta)

    def at(self, zeta: object) -> Array:
        """θ on the line."""
        return self.line.theta(read_array([zeta], ("zeta",), "zeta", FLOAT64)[0])

    def spectrum(self, zetas: object, count: int = 5) -> Array:
        """The lowest eigenvalues of the whole Hessian, with a row for each ζ."""
        values, count = Numbers(zetas, "zetas"), limits.whole_number("count", count, 1, limits.SPECTRUM_SIZE)
        values.check()
        points = map(self.line.theta, values.floats.ravel())
        return np.array([outer_eigenvalues(self.problem, theta, count) for theta in points])

    @property
    def name(self) -> str:
        return (
            f"layer {self.layer}, {'nodes' if self.nodes[1:] else 'node'} {spoken(self.nodes)}: {self.kind}"
        )

    def __repr__(self) -> str:
        outcome = (
            f"splitting eigenvalue {self.splitting_eigenvalue:.3g}, indefinite for {self.indefinite_for}"
        )
        return f"<{self.name}; {outcome}>"


@dataclass(frozen=True, eq=False, repr=False)
class Singularities:
    """The singular units of a network at a point. It iterates over them. Every figure is an estimate."""

    problem: Problem
    theta: Array
    tolerance: float
    loss: float
    gradient_norm: float
    lowest_eigenvalue: float  # of the Hessian at θ
    highest_eigenvalue: float
    _found: tuple[Singularity, ...] = field(init=False)

    def __post_init__(self) -> None:
        with FLOAT64.working():
            findings = [*redundant_units(self.problem, self._setting.network, self.theta, self.tolerance)]
        object.__setattr__(self, "_found", tuple(self._analysed(findings)))

    def __iter__(self) -> Iterator[Singularity]:
        return iter(self._found)

    def __len__(self) -> int:
        return len(self._found)

    def __getitem__(self, index: int) -> Singularity:
        return self._found[index]

    @cached_property
    def splits(self) -> tuple[Singularity, ...]:
        """What splitting each hidden unit would give, singular or not, the most promising first."""
        known = {(one.layer, one.nodes): one.line.finding for one in self}
        findings = (
            known.get((layer, (node,)), FlaggedUnits(UnitKind.REGULAR, layer, (node,), np.nan))
            for layer, node in hidden_units(self._setting.network)
        )

        def promise(one: Singularity) -> tuple[bool, float]:
            raises_penalty = self.problem.has_decay and one.zeta != INSIDE
            return raises_penalty, one.curvature or 0

        return tuple(sorted(self._analysed(findings), key=promise))

    @cached_property
    def resolution(self) -> float:
        """A curvature of smaller size counts as 0."""
        y, sigma = self.problem.y.floats, self.problem.sigma
        deviations = (y - y.mean(axis=0)) / (1 if sigma is None else sigma.floats)
        norm = max(-self.lowest_eigenvalue, self.highest_eigenvalue)
        return max(ROUNDING * norm, NEGLIGIBLE * min(norm, float(np.vdot(deviations, deviations))))

    def plot(self, path: str | Path | None = None, units: Iterable[Singularity] | None = None) -> "Figure":
        """The Hessian's spectrum against ζ, a panel for each of `units`; saved too, if there is a path."""
        from symcurv.reports.zeta_figure import drawn  # it builds on this module

        return drawn(self, units, path)

    @cached_property
    def _setting(self) -> Setting:
        return read_setting(self.problem, self.theta, FLOAT64)

    def _analysed(self, findings: Iterable[FlaggedUnits]) -> Iterator[Singularity]:
        for layer, group in groupby(findings, lambda finding: finding.layer):
            found = list(group)
            nodes = sorted({node for finding in found for node in finding.nodes})
            M, N = parting_blocks(self._setting, layer, nodes)
            for finding in found:
                rows = np.searchsorted(nodes, finding.nodes)  # a mirror image has the same M
                blocks = PartingBlocks(M[rows].sum(axis=0), N[rows[0]])
                yield self._along(ZetaLine(self.problem, self._setting.point, finding, blocks))

    def _along(self, line: ZetaLine) -> Singularity:
        share, can_merge = self._sharing(line) if line.is_pair else (None, True)
        downward = {
            zeta: curvature
            for zeta in (INSIDE, OUTSIDE, END)
            if can_merge
            and line.parting(zeta)[0] < -self.resolution
            and (curvature := line.curvature(zeta)) < -self.resolution
        }
        zeta = next(iter(downward), None)
        return Singularity(
            *line.finding[:4],
            share=share,
            splitting_eigenvalues=np.linalg.eigvalsh(line.blocks.splitting),
            mixed_norm=float(np.linalg.norm(line.blocks.mixed, 2)),
            zeta=zeta,
            curvature=None if zeta is None else downward[zeta],
            indefinite_for=_in_words([*downward], self.problem.has_decay)
            if can_merge
            else "no ζ: they cancel",
            line=line,
        )

    def _sharing(self, line: ZetaLine) -> tuple[float | None, bool]:
        """A pair's ζ, and whether merging keeps the outputs: large opposite weights magnify a small gap."""
        (first, p), zeta = line.outgoing, line.nearest_zeta
        slack = np.sqrt(self.tolerance) * np.linalg.norm(p)  # the error of merging is of second order
        is_on_line = np.linalg.norm(first - zeta * p) < slack
        return zeta if is_on_line else None, bool(line.finding.distance * np.linalg.norm(first) <= slack)

    def __repr__(self) -> str:
        heading = (
            f"E = {self.loss:.10g}, |∇E| = {self.gradient_norm:.2g}, and the Hessian's eigenvalues run from "
            f"{self._shown(self.lowest_eigenvalue)} to {self._shown(self.highest_eigenvalue)}."
        )
        return "\n".join([heading, *self._table(), *self._remarks()])

    def _shown(self, curvature: float) -> str:
        return f"{curvature:.3g}" if abs(curvature) > self.resolution else "0"

    def _table(self) -> Iterator[str]:
        sign = "indefinite" if self.highest_eigenvalue > self.resolution else "negative"
        header = ["layer", "nodes", "kind", "distance", "ζ now", "splitting eigenvalues", "mixed block"]
        rows = [[*header, f"{sign} for", "curvature"], *map(self._cells, self._found[:MOST_SHOWN])]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        if self:
            yield from ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

    def _cells(self, one: Singularity) -> list[str]:
        return [
            str(one.layer),
            ", ".join(map(str, one.nodes)),
            one.kind,
            f"{one.distance:.1g}",
            "" if one.share is None else f"{one.share:.3g}",
            " to ".join(dict.fromkeys(map(self._shown, one.splitting_eigenvalues[[0, -1]]))),
            self._shown(one.mixed_norm),
            one.indefinite_for,
            "" if one.curvature is None else f"{one.curvature:.3g} at ζ = {one.zeta:g}",
        ]

    def _remarks(self) -> Iterator[str]:
        if not self:
            yield f"No hidden unit is singular, to a tolerance of {self.tolerance:g}."
        if len(self) > MOST_SHOWN:
            yield f"Not shown: {counted(len(self) - MOST_SHOWN, 'more row')}."
        if not all(one.line.is_pair for one in self):
            yield "A single node's ζ is that of splitting it in two."
        if self and self.problem.has_decay:
            yield "The curvatures include weight decay, whose penalty a pair keeps lowest at ζ = ½."
        if self.problem.bounds is not None:
            yield "The bounds are ignored."
        yield "These are float64 estimates: for a verdict, use sc.certify."


def _in_words(downward: Sequence[float], has_decay: bool) -> str:
    if has_decay:  # it couples parting to the other moves, except at ½, so the range is not known
        return f"ζ = {downward[0]:g}" if downward else f"not ζ = {INSIDE:g}"
    if not downward:
        return "no ζ"
    if downward == [END]:  # N is barely resolved
        return f"ζ = {END:g}"
    if INSIDE in downward and OUTSIDE in downward:
        return "every ζ" if END in downward else "ζ ≠ 0, 1"
    return "0 < ζ < 1" if INSIDE in downward else "ζ < 0 or ζ > 1"


def singularities(problem: Problem, theta: object, tolerance: float = 1e-3) -> Singularities:
    """The overlapping, mirrored, dead, constant and saturated units of a network, in any layer."""
    if not isinstance(problem, Problem):
        raise InputError(
            f"singularities needs a Problem with an MLP or ProductUnits; got {type(problem).__name__}"
        )
    if hasattr(theta, "theta") or theta is None:
        raise InputError(f"theta must hold the weights, as fit.theta does; got {type(theta).__name__}")
    if not isinstance(tolerance, Real) or not 0 < float(tolerance) < 1:
        raise InputError(f"tolerance must be a number between 0 and 1; got {quoted(tolerance)}")
    point = read_setting(problem, theta, FLOAT64).theta.copy()
    point.flags.writeable = False
    with FLOAT64.working():
        loss, gradient = problem.evaluator(FLOAT64).loss_and_gradient(point)
        ends = (outer_eigenvalues(problem, point, 1, sign)[0] for sign in (1, -1))
        figures = [float(figure) for figure in (loss, np.linalg.norm(gradient), *ends)]
    if not np.isfinite(figures).all():
        raise InputError("E or its derivatives are not finite at theta")
    return Singularities(problem, point, float(tolerance), *figures)
