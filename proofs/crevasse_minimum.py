"""The solution of data 1 is a strict minimum with a huge condition number: a crevasse-wok-bottom."""

from flint import arb

import symcurv as sc
from symcurv.prover.theorems import KRAWCZYK, SECOND_ORDER_TEST
from symcurv.theory import examples

# For each seed, the Hessian's smallest eigenvalue and its condition number.
SPECTRA = {
    0: ("4.5609e-16", "2.19e18"),
    1: ("3.9626e-15", "2.52e17"),
    4: ("3.5547e-19", "2.81e21"),
    5: ("6.7174e-13", "1.49e15"),
}


@sc.claim(
    "crevasse-minimum", source="Satoh & Nakano 2012, Sec. IV-A", uses=[KRAWCZYK, SECOND_ORDER_TEST], ours=True
)
def crevasse_minimum(argument: sc.Argument) -> None:
    argument.note("The paper's sample of inputs is not published, so these are ours.")
    argument.size("500 inputs from numpy.random.default_rng, with the seeds 0, 1, 4 and 5")
    argument.note("The targets are rounded to float64, so the minimum is near the true weights, not at them.")
    for seed, (lowest, condition) in SPECTRA.items():
        data, name = examples.data_1(seed), f"seed {seed}"
        minimum = argument.certify(name, data.problem, data.truth, "strict_minimum", near=True)
        argument.digits(f"{name}: its weights", minimum.theta, [f"{weight:.3f}" for weight in data.truth])

        H = minimum.hessian  # over the whole box that holds the minimum
        argument.eigenvalues(f"{name}: the smallest eigenvalue", H, [lowest])
        argument.eigenvalues(f"{name}: minus the largest", -H, ["-1000.0"])
        rounding = arb(1, 2e-4)  # each of the two is known to five digits
        argument.digits(f"{name}: the condition number", 1000 / arb(lowest) * rounding, condition)


if __name__ == "__main__":
    crevasse_minimum.main()
