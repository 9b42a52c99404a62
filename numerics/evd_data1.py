"""Artificial data 1: recover y = 5 + 10 φ(1 + 22 x1 + 23 x2 + 24 x3) from 500 points."""

from symcurv.numerics import _shapes as shapes
from symcurv.numerics import run_alone
from symcurv.numerics._recovery import BASELINES, BP, EVD, EVD3, SHOWN_SEED, Protocol, study, summary
from symcurv.numerics._runs import SEEDS
from symcurv.reports.experiments import Result, Settings, experiment
from symcurv.theory import examples

PAPER = dict.fromkeys(EVD, 100) | dict.fromkeys(BASELINES, 0)
FIG_4 = [
    shapes.STEADY_LARGEST,
    shapes.STARTS_LOW,
    shapes.RISES_EARLY,
    shapes.STAYS_AROUND_1E16,
    shapes.RISES_AS_ERROR_FALLS,
]


@experiment("evd-data1", source="Satoh & Nakano, Sec. IV-A, Figs. 3 and 4")
def evd_data1(settings: Settings) -> Result:
    """Twelve methods on a saturated logistic unit."""
    protocol = Protocol.of(
        settings, in_depth={variant: SEEDS if variant == EVD3 else [SHOWN_SEED] for variant in (*EVD, BP)}
    )
    runs = study(settings, examples.data_1, list(PAPER), EVD3, protocol)
    return summary(settings, runs, PAPER, FIG_4, figures=(3, 4))


if __name__ == "__main__":
    run_alone(__file__)
