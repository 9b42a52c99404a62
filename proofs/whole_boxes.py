"""Our own claims about Examples 1 and 2, which hold throughout a box and not only near a point."""

from sympy import Rational

import symcurv as sc
from symcurv.prover.theorems import KRAWCZYK, SECOND_ORDER_TEST, TAYLOR_REMAINDER
from symcurv.theory import examples

SOURCE = "Mizutani & Dreyfus 2010, Examples 1 and 2"


@sc.claim("examples-complete", source=SOURCE, uses=[KRAWCZYK, SECOND_ORDER_TEST], ours=True)
def examples_complete(argument: sc.Argument) -> None:
    """In a box, Example 1 has one stationary point and Example 2 has two. Each minimum is global there."""
    box = {"p1": (-10, 10), "v1_1": (-5, 5)}
    argument.assume("Example 1: |p| ≤ 10 and |v| ≤ 5")
    for data_set in (1, 2):
        problem, name = examples.example_1(data_set), f"Example 1, set {data_set}"
        (point,) = argument.stationary_points(
            f"{name}: a minimum, and no other", problem, box, ["strict_minimum"]
        )
        argument.digits(f"{name}: it is at p = 2, v = 0", point.theta, ["2.0000000000", "0.0000000000"])
        least = argument.global_minimum(f"{name}: the least E", problem, box)
        argument.digits(
            f"{name}: which is 2", [Rational(least.lower), Rational(least.upper)], ["2.00000"] * 2
        )

    problem, box = examples.example_2(), {"p1": (-10, 10), "v1_1": (-10, 10)}
    argument.assume("Example 2: |p| ≤ 10 and |v| ≤ 10")
    kinds = ["strict_minimum", "saddle"]
    minimum, saddle = argument.stationary_points("Example 2: two points, and no other", problem, box, kinds)
    argument.digits("the minimum", minimum.theta, ["1.0184911733", "0.3571136784"])
    argument.digits("the saddle", saddle.theta, ["0.5024668424", "-1.1372788287"])
    least = argument.global_minimum("Example 2: the least E", problem, box)
    argument.digits("which is the minimum's", [Rational(least.lower), Rational(least.upper)], ["0.41105"] * 2)


@sc.claim(
    "four-weight-minimum", source=SOURCE, uses=[TAYLOR_REMAINDER, KRAWCZYK, SECOND_ORDER_TEST], ours=True
)
def four_weight_minimum(argument: sc.Argument) -> None:
    """Two exponential nodes on Example 1's second set do best, in a box, with equal p and opposite v."""
    problem = examples.example_1(2, units=2)
    box = {"p1": (-5, 5), "p2": (-5, 5), "v1_1": (-2, 2), "v1_2": (-2, 2)}
    argument.assume("|p| ≤ 5 and |v| ≤ 2 for each node")
    least = argument.global_minimum("the least E in the box", problem, box)
    argument.digits("its value", [Rational(least.lower), Rational(least.upper)], ["0.64746"] * 2)
    theta = ["0.5645607588", "0.5645607588", "0.7989738743", "-0.7989738743"]
    minimum = argument.certify("a strict minimum", problem, theta, "strict_minimum", near=True)
    argument.digits("its weights", minimum.theta, theta)
    argument.digits("E there is that least value", minimum.loss, "0.64746")


if __name__ == "__main__":
    examples_complete.main()
    four_weight_minimum.main()
