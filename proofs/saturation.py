"""As the hidden weights grow along a ray, S tends to O whatever the residuals, and only JᵀJ's p-block stays.

The hidden weights are K times fixed ones. Every term that must vanish is φ' or φ'' at a second-layer net
input, which falls as fast as 1/K³, times derivatives of that net input, which together grow at most as K².
"""

from sympy import Abs, And, Function, Matrix, hessian, log, symbols, tanh

import symcurv as sc
from symcurv.proofs._shared import LINEAR_OUTPUT
from symcurv.theory import Derivatives, d, phi, r, smooth, total

K, B, u, p, a, b, v, w1, w2, x1, x2, rest = symbols("K B u p a b v w1 w2 x1 x2 rest")
level, slope, bend, n_a, n_b, n_ab, limit, drift, r_d = symbols("level slope bend n_a n_b n_ab n drift r_d")
d_phi, dd_phi = smooth("phi'"), smooth("phi''")


def sigmoids_flatten(argument: sc.Argument) -> None:
    for name, (sigmoid, low) in {"logistic": (sc.logistic(u), 0), "tanh": (tanh(u), -1)}.items():
        derivatives = [sigmoid.diff(u, order) for order in range(3)]
        argument.prove(f"{name}: |φ|, |φ'|, |φ''| ≤ 1", And(*(Abs(each) <= 1 for each in derivatives)))
        tails = (Abs(1 - sigmoid) * u <= 1) & (Abs(sigmoid.subs(u, -u) - low) * u <= 1)
        argument.prove(f"{name}: φ is within 1/|u| of its limit", tails, given=[u > 0])
        for order in (1, 2):
            decay = Abs(derivatives[order] * u**3) <= 48
            argument.prove(f"{name}: derivative {order} is at most 48/|u|³", decay)


def net_inputs_grow(argument: sc.Argument) -> None:
    argument.note("A second-layer net input n is a sum of terms v φ(w·x). B bounds whatever stays finite.")
    net, weights = rest + w1 * x1 + w2 * x2, [v, w1, w2]
    letters = {phi(net): level, d_phi(net): slope, dd_phi(net): bend}
    entries = {*Matrix([v * phi(net)]).jacobian(weights), *hessian(v * phi(net), weights)} - {0}
    slow = And(*(Abs(entry.xreplace(letters)) <= B**3 * K for entry in entries))
    sizes = [Abs(v) <= B * K, Abs(x1) <= B, Abs(x2) <= B, *(Abs(each) <= 1 for each in letters.values())]
    argument.prove("its derivatives grow no faster than K", slow, given=[K >= 1, B >= 1, *sizes])

    argument.note("First-layer outputs near their limits as 1/K, so n/K is its own limit plus such a drift.")
    large = [Abs(drift) * K <= B, K * Abs(limit) >= 2 * B, K >= 1]
    argument.prove("n grows as fast as K", Abs(K * (limit + drift)) >= K * Abs(limit) / 2, given=large)


def saturation_is_not_enough(argument: sc.Argument) -> None:
    argument.note("Saturation alone is not enough. Take a logistic 1-1-1-1 network, with targets 0.")
    network = sc.MLP([1, 1, 1, 1], activation="logistic")
    three_data = sc.Problem(network, [0, 1, 2], [0, 0, 0]).balls()
    S = three_data.residual_curvature([0, 1, log(10**6) - 10**6 // 2, 10**6, 0, 1])
    argument.eigenvalues("n ≥ ln K on x = 0, 1, 2 leaves S the eigenvalue −K/16, at K = 10⁶", S, ["-6.250e4"])

    one_datum = sc.Problem(network, [0], [0]).exact()
    S = one_datum.residual_curvature([0, 1, log(K) - K**3 / (K + 1), K**2, log(K), 0])
    argument.prove("with both net inputs at ln K, S has an entry below −K/2", S[4, 4] < -K / 2, [K >= 20])
    S = one_datum.residual_curvature([0, 1, -100, 100, 100, 0])
    argument.digits("on a ray where n ≠ 0 tends to 0, an entry stays at 1/8; K = 100", S[1, 2], "0.125000")


@sc.claim("saturation", source="Mizutani & Dreyfus 2010, Sec. 2.3, after Example 3")
def saturation(argument: sc.Argument) -> None:
    argument.assume(LINEAR_OUTPUT)
    argument.assume("The hidden nodes are logistic or tanh. Their weights are K times fixed ones, and K → ∞.")
    argument.assume("No net input, divided by K, tends to 0 on any datum.")
    sigmoids_flatten(argument)
    net_inputs_grow(argument)

    argument.note("f is p0 plus a sum of terms p φ(n). Take one, and any two hidden weights a and b.")
    n = Function("n")(d, a, b)
    E, dn = Derivatives(p * phi(n), [p, a, b]), n.diff(a)
    S, terms = (
        E.residual_curvature,
        [0, d_phi(n) * dn, p * (dd_phi(n) * dn * n.diff(b) + d_phi(n) * dn.diff(b))],
    )
    argument.equal("its part of S", [S[0, 0], S[0, 1], S[1, 2]], [total(r * term) for term in terms])
    argument.equal("and of J", E.row[:2], [phi(n), p * d_phi(n) * dn])

    sizes = [K >= 1, B >= 1, Abs(r_d) <= B, Abs(p) <= B, Abs(slope) * K**3 <= B, Abs(bend) * K**3 <= B]
    sizes += [Abs(each) <= B * K for each in (n_a, n_b, n_ab)]
    vanishing = {
        "S between p and a": r_d * slope * n_a,
        "S between a and b": r_d * p * (bend * n_a * n_b + slope * n_ab),
        "J's column for a": p * slope * n_a,
    }
    for name, term in vanishing.items():
        argument.prove(f"for a larger B, a term of {name} is at most 2B⁵/K", Abs(term) <= 2 * B**5 / K, sizes)
    argument.note("There are finitely many terms, and J's columns for p are bounded. That is the limit.")
    saturation_is_not_enough(argument)


if __name__ == "__main__":
    saturation.main()
