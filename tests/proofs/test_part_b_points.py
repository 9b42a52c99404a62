"""Gori and Tesi's point, Powell's example and the crevasse: outcomes, and proofs that fail when corrupted."""

import pytest

OUTCOMES = {
    "gori-tesi-point": "holds",
    "gori-tesi-minimum": "holds",
    "gori-tesi-rank": "refuted",
    "gori-tesi-direction": "holds",
    "powell": "holds",
    "crevasse-minimum": "holds",
}

MUTATIONS = [
    ("gori-tesi-point", "[high] * 3", "[-high] * 3"),
    ("gori-tesi-point", "theta[2] > 0, given=[low < high]", "theta[2] > 0"),
    ("gori-tesi-minimum", '"nonstrict_minimum"', '"saddle"'),
    ("gori-tesi-minimum", "positive=7, negative=2", "positive=9"),
    ("gori-tesi-rank", "-s1, s1, s1", "s1, s1, s1"),
    ("gori-tesi-rank", "[0, 1, 2, 3, 4, 6, 7]", "[0, 1, 2, 3, 4, 5, 7]"),
    ("gori-tesi-direction", '"-0.0224311"', '"-0.0224312"'),
    ("gori-tesi-direction", "gori_tesi(3, *", "gori_tesi(5, *"),
    ("powell", "-J.adjugate()", "J.adjugate()"),
    ("powell", "18 * Abs(y)", "17 * Abs(y)"),
    ("powell", ", Abs(y) <= 1]", "]"),
    ("crevasse-minimum", '"2.19e18"', '"4.80e15"'),
    ("crevasse-minimum", '"4.5609e-16"', '"4.5608e-16"'),
    ("crevasse-minimum", '"strict_minimum"', '"saddle"'),
]


@pytest.mark.parametrize("claim_id", OUTCOMES)
def test_outcome(claim_id, proved_outcome):
    assert proved_outcome(claim_id) == OUTCOMES[claim_id]


@pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation[0])
def test_a_corrupted_proof_is_rejected(mutation, assert_rejected):
    assert_rejected(*mutation)
