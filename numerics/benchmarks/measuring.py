"""Timing, and the rows of the table. A ratio is the peer's time over ours, so above 1 is a win."""

import os
from collections.abc import Callable
from statistics import geometric_mean
from time import perf_counter
from typing import NamedTuple, TypeVar

Result = TypeVar("Result")
TURN, BURST = 0.06, 0.002  # seconds


class Row(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    theirs: str = ""
    ratio: str = ""
    target: str = ""


def one_core() -> None:
    """JAX keeps a thread pool whatever its flags say."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def timed(work: Callable[[], Result]) -> tuple[float, Result]:
    start = perf_counter()
    result = work()
    return perf_counter() - start, result


def race(*works: Callable[[], object], rounds: int = 3) -> list[float]:
    """Each one's best time per call, over rounds in which they take turns, after a call to warm up."""

    def turn(work: Callable[[], object]) -> float:
        """The best of several bursts, since the first pays for what the one before left behind."""
        best, start = float("inf"), perf_counter()
        while perf_counter() - start < TURN:
            calls, burst = 0, perf_counter()
            while (spent := perf_counter() - burst) < BURST or not calls:
                work()
                calls += 1
            best = min(best, spent / calls)
        return best

    for work in works:
        work()
    return [min(times) for times in zip(*(list(map(turn, works)) for _ in range(rounds)), strict=True)]


def duration(seconds: float) -> str:
    size, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds * size:.3g} {unit}" if seconds < float("inf") else "never"


def goal(text: str, is_met: bool) -> str:
    return text if is_met else f"{text}: **missed**"


def versus(work: str, ours: float, peer: str, theirs: float, least: float | None = None) -> Row:
    ratio = theirs / ours
    target = "" if least is None else goal(f"{least:.3g}", ratio >= least)
    return Row(
        work,
        duration(ours),
        peer,
        duration(theirs),
        f"{ratio:.3g}" if ratio < 1e3 else f"{ratio:,.0f}",
        target,
    )


def on_average(work: str, rows: list[Row], least: float) -> Row:
    """The geometric mean of their printed ratios. Their number fills the braces in `work`."""
    ratio = geometric_mean(float(row.ratio.replace(",", "")) for row in rows)
    target = goal(f"{least:.3g}", ratio >= least)
    return Row(work.format(len(rows)), "", rows[0].peer, "", f"{ratio:.3g}", target)


def within(work: str, ours: float, seconds: float) -> Row:
    return Row(work, duration(ours), target=goal(duration(seconds), ours <= seconds))
