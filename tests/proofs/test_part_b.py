"""The claims about particular points: their outcomes, and proofs that fail when corrupted."""

import pytest

OUTCOMES = {
    "conjecture": "amended",
    "conjecture-distinct": "holds",
    "example-1-line": "holds",
    "example-2": "holds",
    "example-2-infinity": "holds",
    "example-2-line": "holds",
    "xor-descent": "refuted",
    "xor-origin-saddle": "holds",
    "xor-escape": "refuted",
    "blum-indefinite": "holds",
    "blum-saddle": "holds",
}

MUTATIONS = [
    ("conjecture", "1.25513827445e-7", "1.25513827446e-7"),
    ("conjecture", "for noise in (1, -1)", "for noise in (2, -2)"),
    ("conjecture", "[0, zeta * (1 - zeta) * uMu]", "[0, zeta * (1 + zeta) * uMu]"),
    ("conjecture", ", [1, 1]))", "))"),
    ("conjecture", ", given=[Ne(q, 0)]", ""),
    ("conjecture-distinct", "(a < a_next))", "(a <= a_next))"),
    ("conjecture-distinct", ", Ne(miss, 0)]", "]"),
    ("conjecture-distinct", "at={q: 0}", "at={q: 1}"),
    ("conjecture-distinct", "0, 1, epsilon]", "0, 1, 0]"),
    ("conjecture-distinct", "for n in range(10)", "for n in range(11)"),
    ("example-1-line", '"nonstrict_minimum", -3', '"strict_minimum", -3'),
    ("example-1-line", '"saddle", 3', '"saddle", -3'),
    ("example-1-line", "zeta * (1 - zeta) > 0", "zeta * (1 - zeta) >= 0"),
    ("example-1-line", "(lam - 26)", "(lam - 25)"),
    ("example-2", "124307029", "124307028"),
    ("example-2", '"saddle", near=True', '"strict_minimum", near=True'),
    ("example-2", '"strict_minimum", near=True', '"strict_minimum"'),
    ("example-2", "(g < 0.33)", "(g < 0.3205)"),
    ("example-2", "(g < 0.33)", "(g < 1)"),
    ("example-2-infinity", "Rational(3, 4)", "Rational(1, 2)"),
    ("example-2-infinity", "profile.diff(g) > 0, given=[g > 1.5]", "profile.diff(g) < 0, given=[g > 1.5]"),
    ("example-2-infinity", "g < 0.3", "g < 0.4"),
    ("example-2-line", "[-3 * P / 2, 5 * P / 2, V, V]", "[-P / 2, 3 * P / 2, V, V]"),
    ("example-2-line", "[P / 2, P / 2, V, V]", "[2 * P, -P, V, V]"),
    ("example-2-line", "zeta * along_v, (1", "along_v, (1"),
    ("xor-origin-saddle", "-3 * Delta / 32", "3 * Delta / 32"),
    ("xor-origin-saddle", "on=(1 + Delta) / 2", "on=(2 + Delta) / 2"),
    ("xor-descent", ">= E.loss(origin)", "<= E.loss(origin)"),
    ("xor-descent", "** 2 / 8", "** 2 / 4"),
    ("xor-escape", "sc.positive_semidefinite(H)", "sc.indefinite(H)"),
    ("xor-escape", "t * flat, t, 3", "t * flat, t, 4"),
    ("blum-indefinite", ", given=[Ne(w, 0)]", ""),
    ("blum-indefinite", "Rational(1, 10)", "Rational(8, 10)"),
    ("blum-indefinite", "negative=1, zero=3", "negative=2, zero=2"),
    ("blum-saddle", "-depth * w**2 * t**3", "depth * w**2 * t**3"),
    ("blum-saddle", "c - t + t**2 / 2", "c - t"),
    ("blum-saddle", "[*output, Delta > 0]", "output"),
]


@pytest.mark.parametrize("claim_id", OUTCOMES)
def test_outcome(claim_id, proved_outcome):
    assert proved_outcome(claim_id) == OUTCOMES[claim_id]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation[0])
def test_a_corrupted_proof_is_rejected(mutation, assert_rejected):
    assert_rejected(*mutation)
