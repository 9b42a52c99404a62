"""Where J loses rank, the Gauss-Newton direction can turn orthogonal to a gradient that is not zero."""

from sympy import Abs, Ne, Rational, symbols

import symcurv as sc
from symcurv.theory import examples

x, y, squares, slope, step = symbols("x y squares slope step")


@sc.claim("powell", source="Mizutani & Dreyfus 2010, Sec. 1, after Powell 1970", ours=True)
def powell(argument: sc.Argument) -> None:
    argument.note("The paper cites Powell's example without printing it.")
    argument.assume("The example in its usual form: r = (x, 10x/(x + 0.1) + 2y²).")
    E = examples.powell().exact()
    r, J, g = E.residuals([x, y]), E.jacobian([x, y]), E.gradient([x, y])
    direction = -J.adjugate() * r / J.det()
    near = [Abs(x - Rational(18, 10)) <= Rational(1, 10), Abs(y) <= 1]
    regular = [*near, Ne(y, 0)]

    argument.equal("J loses rank at y = 0", J.det(), 4 * y, given=near)
    argument.equal("the Gauss-Newton direction Δ solves JΔ = −r", J * direction, -r, given=regular)
    argument.equal("∇E·Δ = −|r|²", g.dot(direction), -r.dot(r), given=regular)
    argument.prove("which is bounded", r.dot(r) <= 140, given=near)
    argument.prove("∇E stays away from zero, at y = 0 too", g[0] >= 4, given=near)
    argument.prove("Δ grows as 1/y", Abs(direction[1] * y) >= 2, given=regular)

    bounds = [squares >= 0, squares <= 140, slope >= 4, step * Abs(y) >= 2]  # on |r|², |∇E| and |Δ|
    argument.prove("so their cosine is at most 18|y|", squares / (slope * step) <= 18 * Abs(y), given=bounds)


if __name__ == "__main__":
    powell.main()
