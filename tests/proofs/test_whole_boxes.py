"""The claims about whole boxes hold, and fail when corrupted."""

import pytest

MUTATIONS = [
    ("examples-complete", '["strict_minimum", "saddle"]', '["strict_minimum"]'),
    ("examples-complete", '"v1_1": (-5, 5)', '"v1_1": (1, 5)'),
    ("four-weight-minimum", '"v1_1": (-2, 2), "v1_2": (-2, 2)', '"v1_1": (0, 2), "v1_2": (0, 2)'),
]


@pytest.mark.parametrize("claim_id", ["examples-complete", "four-weight-minimum"])
def test_it_holds(proved_outcome, claim_id):
    assert proved_outcome(claim_id) == "holds"


@pytest.mark.parametrize(("claim_id", "old", "new"), MUTATIONS)
def test_a_corrupted_proof_fails(assert_rejected, claim_id, old, new):
    assert_rejected(claim_id, old, new)
