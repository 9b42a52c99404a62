"""The theorems in any layer: each proof passes, and fails when corrupted."""

import pytest

MUTATIONS = [
    ("split-congruence", "zeta * (1 - zeta) * uMu", "zeta * (1 + zeta) * uMu"),
    ("split-congruence", "[[0, qNu], [qNu,", "[[0, 0], [0,"),
    ("split-congruence", "phi(zv - zeta * y * zu)", "phi(zv + zeta * y * zu)"),
    ("split-congruence", "zeros(2).row_join(N)", "zeros(2).row_join(N.T)"),
    ("theorem-1-general", "[0, 2 * mixed]", "[0, mixed]"),
    ("theorem-1-general", 'smooth("L", 3)', 'smooth("L", 1)'),
    ("theorem-1-general", ", given=[Ne(e, 0)]", ""),
    ("theorem-2-general", "uMu / 2", "uMu"),
    ("theorem-2-general", "4 * size", "2 * size"),
    ("theorem-2-general", " - S[1, 4] ** 2", ""),
    ("theorem-2-general", "[p_1, p_1, p_2, p_2, v, v]", "[p_1, p_1, p_2, -p_2, v, v]"),
    ("theorem-5-general", "(Rational(1, 2), 2)", "(Rational(1, 2), 1)"),
    ("theorem-5-general", "[Ne(D, 0), Ne(h, 0)]", "[Ne(D, 0)]"),
    ("theorem-5-general", "H.subs(e, 0)", "H"),
    ("theorem-5-general", '["1/2", "1/2"]', "[1, 1]"),
    ("mixed-block-saddle", ", Ne(p, 0)]", "]"),
    ("mixed-block-saddle", "-p_1 * rho", "p_1 * rho"),
    (
        "mixed-block-saddle",
        "[(0, 2), (3, 3), (2, 2), (3, 3), (2, 0)]",
        "[(1, 1), (3, 3), (2, 2), (3, 3), (1, 1)]",
    ),
    ("overlap-decay", "mu > 0", "mu >= 0"),
    ("overlap-decay", "mu * eye(2)", "2 * mu * eye(2)"),
    ("overlap-decay", "u - (u - 1)^2", "u + (u - 1)^2"),
]


@pytest.mark.parametrize("claim_id", sorted({claim_id for claim_id, _, _ in MUTATIONS}))
def test_it_holds(claim_id, proved_outcome):
    assert proved_outcome(claim_id) == "holds"


@pytest.mark.parametrize(("claim_id", "old", "new"), MUTATIONS)
def test_a_corrupted_proof_fails(claim_id, old, new, assert_rejected):
    assert_rejected(claim_id, old, new)
