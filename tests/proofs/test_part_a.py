"""The papers' general statements: each has its expected outcome, and each proof fails when corrupted."""

import inspect
import runpy

import pytest

HOLDS = """
    weight-count hessian-split overlap-rank block-one-datum block-overlap t-transform
    theorem-1 theorem-2 theorem-3 theorem-4 theorem-5 separable-line example-1 example-3 saturation
    blum-stationary blum-hessian blum-eigenvalues blum-semidefinite gori-tesi-monotone
    reducible-maps singular-gamma product-unit block-rank zero-block xor-origin blum-s-zero cubic-step
    stagewise-backpropagation
"""
AMENDED = "singular-alpha-beta"
REFUTED = "weight-positions conjecture-sketch regularisation gori-tesi-q strict-minimum-definite"
OUTCOMES = {
    claim_id: outcome
    for outcome, ids in {"holds": HOLDS, "amended": AMENDED, "refuted": REFUTED}.items()
    for claim_id in ids.split()
}

MUTATIONS = [
    ("weight-count", "I * (J + 1)", "I * J"),
    ("weight-count", "sc.MLP([*size, 1])", "sc.MLP([*size, 1], bias=False)"),
    ("weight-positions", "l3 + H + 1", "l3 + H"),
    ("weight-positions", "at={I: 2, j: 1}", "at={I: 3, j: 2}"),
    ("hessian-split", "+ total(r * curvature)", "- total(r * curvature)"),
    ("hessian-split", "total(r * slope)", "total(slope)"),
    ("stagewise-backpropagation", "Matrix([1, *outputs])", "Matrix([*outputs, 1])"),
    ("overlap-rank", "at={v_j: v, v_k: v}", "at={v_j: v}"),
    ("overlap-rank", "p_k, -p_j", "p_j, -p_k"),
    ("block-one-datum", "ddk * p_k", "ddk * p_j"),
    ("block-one-datum", "(P.T * theta)", "(P * theta)"),
    ("block-overlap", "D: ddh * r", "D: ddh * h"),
    ("block-overlap", "[0, e, 0, d2]", "[0, e, 0, d1]"),
    ("block-overlap", "p**2 * C", "p * C"),
    ("block-rank", ", a * C >= B**2]", "]"),
    ("block-rank", "[Ne(p, 0), a * C > B**2]", "[a * C > B**2]"),
    ("block-rank", "[1, 1, p, p]", "[1, 1, p, -p]"),
    ("t-transform", "c11 - c22 + d1 - d2", "c11 - c22 + d1 + d2"),
    ("t-transform", "signs / sqrt(2)", "signs / 2"),
    ("theorem-1", ", given=[Ne(e, 0)]", ""),
    ("theorem-1", "[[0, e], [e, tau]]", "[[0, -e], [-e, tau]]"),
    ("theorem-2", "(d - sqrt(d**2 + 4 * e**2))", "(d - sqrt(d**2 + 2 * e**2))"),
    ("theorem-2", "given=[Ne(e, 0), Ne(p, 0)]", "given=[Ne(e, 0)]"),
    ("theorem-3", ", given=[Ne(e, 0)]", ""),
    ("theorem-3", "outgoing=(0, 0)", "outgoing=(1, 1)"),
    ("theorem-4", "given=[d < 0, a > 0]", "given=[d < 0]"),
    ("theorem-4", ".subs(e, 0)", ""),
    ("theorem-4", "E.loss(theta) <=", "E.loss(theta) >="),
    ("theorem-5", "2 * p * D * zeta * (1 - zeta)", "2 * p * D * zeta * (1 + zeta)"),
    ("theorem-5", "given=[Ne(p, 0), Ne(D, 0)]", "given=[Ne(p, 0)]"),
    ("conjecture-sketch", "positive=7", "positive=6, zero=1"),
    ("conjecture-sketch", "merge[0, 4] = 1", "merge[0, 4] = -1"),
    ("conjecture-sketch", ", p**2 > 0]", "]"),
    ("separable-line", "[2 * v, 2 * p]", "[2 * v, p]"),
    ("separable-line", "(-H), p <= 0", "(-H), p < 0"),
    ("example-1", "diag(5, 52), 6", "diag(5, 52), -6"),
    ("example-1", "(zeta > 0) & (zeta < 1)", "(zeta > 0) & (zeta <= 1)"),
    ("example-3", "-total(x * t)", "total(x * t)"),
    ("example-3", ", given=[Ne(star, 0)]", ""),
    ("zero-block", "[[0, b], [b, c]]", "[[1, b], [b, c]]"),
    ("zero-block", "[0, 0, 0, 1, 0, 0, 0, 0, 0, 0]", "[0, 0, 1, 1, 0, 0, 0, 0, 0, 0]"),
    ("saturation", "Derivatives(p * phi(n),", 'Derivatives(smooth("psi")(p * phi(n)),'),
    ("saturation", "(tanh(u), -1)", "(tanh(u), 0)"),
    ("saturation", "<= B**3 * K for", "<= B**3 for"),
    ("saturation", "K * Abs(limit) >= 2 * B, ", ""),
    ("saturation", "Abs(bend) * K**3", "Abs(bend) * K"),
    ("saturation", "K**3 / (K + 1), K**2,", "K**2 / (K + 1), K,"),
    ("regularisation", "hessian(E, theta) + 2 * mu", "hessian(E, theta) + mu"),
    ("regularisation", "2 * mu >= -lowest", "mu >= -lowest"),
    ("regularisation", "(after), at={mu: 1}", "(after), at={mu: 3}"),
    ("xor-origin", "Rational(3, 8)", "Rational(3, 4)"),
    ("xor-origin", "Eq(on + off, 1)", "Eq(on - off, 1)"),
    ("blum-stationary", "2 * y - off", "2 * y + off"),
    ("blum-stationary", "(on - off) ** 2 / 2", "(on - off) ** 2"),
    ("blum-s-zero", "y: Rational(1, 2), off: 0", "y: Rational(3, 4), off: 0"),
    ("blum-s-zero", "on <= 1, ", ""),
    ("blum-s-zero", " | Eq(w, 0)", ""),
    ("blum-s-zero", ", Ne(on, off)]", "]"),
    ("blum-hessian", "(3 * A + S)", "(3 * A - S)"),
    ("blum-eigenvalues", "trace**2 - 2 * A", "trace**2 - A"),
    ("blum-eigenvalues", "[A > 0, Ne(w, 0)]", "[A > 0]"),
    ("blum-semidefinite", "on <= 1", "y < 1"),
    ("blum-semidefinite", ", Ne(w, 0)]", "]"),
    (
        "gori-tesi-q",
        'differ("q(1)", q(3), printed, at={eta: 1})',
        'differ("q(1)", q(3), printed, at={eta: 0})',
    ),
    ("gori-tesi-q", "phi(-b(1 - eta))", "phi(b(1 - eta))"),
    ("gori-tesi-monotone", ", given=[u > 0]", ""),
    ("gori-tesi-monotone", "[slope(eta) < 0, slope(1 - eta) <= 0]", "[slope(eta) < 0]"),
    ("gori-tesi-monotone", '"0.0335"', '"-0.0335"'),
    ("strict-minimum-definite", "[1, 1, -1]", "[1, 1, 1]"),
    ("strict-minimum-definite", "[*near, Ne(g, 2)]", "near"),
    ("strict-minimum-definite", ", 2 * M * t < -curvature]", "]"),
    ("reducible-maps", "u0 - w1 * phi(w10)", "u0 + w1 * phi(w10)"),
    ("reducible-maps", "output(network, theta)", "output(network, [0, *theta[1:]])"),
    ("singular-gamma", "w_2: p - q", "w_2: p + q"),
    ("singular-gamma", "[Eq(g_v, 0), Ne(p, 0)]", "[Eq(g_v, 0)]"),
    ("singular-alpha-beta", "at={w_1: 0, w_1k: 0}", "at={w_1: 0}"),
    ("singular-alpha-beta", "weight=1", "weight=0"),
    ("product-unit", ", given=[x > 0]", ""),
    ("product-unit", "exp(s + w * log(x))", "exp(s - w * log(x))"),
    ("cubic-step", "[*chosen, g < 0, Ne(other, eta)]", "[*chosen, Ne(other, eta)]"),
    ("cubic-step", "[*chosen, g < 0, Ne(other, eta)]", "[*chosen, g < 0]"),
]


@pytest.mark.parametrize("claim_id", OUTCOMES)
def test_outcome(claim_id, proved_outcome):
    assert proved_outcome(claim_id) == OUTCOMES[claim_id]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation[0])
def test_a_corrupted_proof_is_rejected(mutation, assert_rejected):
    assert_rejected(*mutation)


def test_only_our_own_results_are_marked_as_ours(claims):
    assert {claim.id for claim in claims.values() if claim.ours} == {
        *("stagewise-backpropagation", "powell", "example-1-line", "conjecture-distinct"),
        *("gori-tesi-minimum", "crevasse-minimum", "split-congruence", "mixed-block-saddle", "overlap-decay"),
        *("theorem-1-general", "theorem-2-general", "theorem-5-general"),
        *("examples-complete", "four-weight-minimum"),
    }


@pytest.mark.parametrize("claim_id", ["block-rank", "zero-block", "xor-origin", "blum-s-zero", "cubic-step"])
def test_a_corner_case_is_an_assumption_and_no_erratum(claim_id, claims):
    result = claims[claim_id].run()
    assert result.assumptions and not result.counterexamples


def test_no_claim_lacks_a_mutation(claims, mutated_ids):
    assert set(claims) == mutated_ids


def test_a_harmless_edit_is_not_rejected(assert_rejected):
    with pytest.raises(AssertionError):
        assert_rejected("theorem-1", "Ne(e, 0)", "e**2 > 0")


def test_a_crash_is_not_a_rejection(assert_rejected):
    with pytest.raises(AssertionError, match="crash"):
        assert_rejected("theorem-1", "Ne(e, 0)", "missing")


def test_a_script_runs_each_of_its_claims_on_its_own(claims, capsys):
    runpy.run_path(inspect.getfile(claims["theorem-1"].script), run_name="__main__")
    assert capsys.readouterr().out.count("holds (symbolic): passed") == 2
