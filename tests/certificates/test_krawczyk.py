import numpy as np
import pytest
from flint import arb

import symcurv as sc
from symcurv.arithmetic import Balls
from symcurv.certificates.verify.balls import around, midpoints
from symcurv.certificates.verify.krawczyk import Zeros, krawczyk

BALLS = Balls(128)


def contraction(formula, box):
    evaluator, centre = sc.Objective(formula).evaluator(BALLS), midpoints(box)
    widths = np.array([ball.rad() for ball in box])
    return krawczyk(
        centre, widths, evaluator.gradient(centre), evaluator.hessian(around(centre, widths)), BALLS
    )


@pytest.mark.parametrize(
    ("formula", "box", "zeros"),
    [
        ("a^3/3 - 2*a", [(1.4, 0.1)], Zeros.ONE),
        ("a^3/3 - 2*a", [(2, 0.1)], Zeros.NONE),
        ("a^3/3 - 2*a", [(0.1, 2)], Zeros.UNKNOWN),  # it holds two
        ("a^4", [(0, 0.1)], Zeros.UNKNOWN),
        ("a + 1/a", [(0.5, 1)], Zeros.UNKNOWN),
        ("(a - 1)^2 + cosh(1e6*b)", [(1, 1), (0, 1e-7)], Zeros.ONE),
    ],
)
def test_what_the_operator_says_of_a_box(formula, box, zeros):
    with BALLS.working():
        assert contraction(formula, np.array([arb(*ball) for ball in box])).zeros is zeros


def test_a_search_contracts_and_bisects_with_it_to_find_every_stationary_point():
    found, boxes = [], [arb(0.1, 7)]
    with BALLS.working():
        while boxes:
            image = contraction("cos(a)", np.array([boxes.pop()]))
            (ball,) = image.box
            if image.zeros is Zeros.ONE:
                for _ in range(8):
                    (ball,) = contraction("cos(a)", np.array([ball])).box
                found.append(ball)
            elif image.zeros is Zeros.UNKNOWN:
                boxes += [ball.mid().union(end) for end in (ball.lower(), ball.upper())]
        found.sort(key=float)
        assert all(ball.overlaps(k * arb.pi()) for k, ball in zip(range(-2, 3), found, strict=True))
        assert max(ball.rad() for ball in found) < 1e-30
