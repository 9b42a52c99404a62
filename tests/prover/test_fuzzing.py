from itertools import chain
from pathlib import Path

import pytest
import sympy

from symcurv.algebra import derivatives, reading, terms
from symcurv.prover.deciding import proving
from symcurv.prover.reading import domains

# A time limit can strike inside Hypothesis's gc hook, which reports that. It then strikes again.
pytestmark = pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def fuzz(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent / "fuzzing")
    import fuzz_prover

    return lambda seeds: fuzz_prover.run(seeds, proving._prove_without_veto, timeout=0.2)


def test_no_answer_is_wrong(fuzz):
    answers, faults = fuzz(range(450))
    assert not faults
    assert min(answers["proved"], answers["refuted"]) > 100


def test_the_oracle_follows_a_steep_argument(fuzz):
    from fuzz_prover import outcome

    x, f = sympy.Symbol("x"), sympy.Function("f")
    steep = f(10**6 * x)
    statement = sympy.Ne(sympy.Derivative(steep, x), steep.diff(x))
    assert outcome(statement, [], proving._prove_without_veto, 30) == ("refuted", "")


def test_the_oracle_takes_no_huge_value_for_a_kink(fuzz):
    from fuzz_prover import outcome

    x = sympy.Symbol("x")
    statement = sympy.Eq(sympy.Derivative(2**200 * x**2, x), 2**201 * x)
    assert outcome(statement, [], proving._prove_without_veto, 30) == ("proved but not judged", None)


@pytest.mark.parametrize(
    ("module", "name", "faulty"),
    [
        (proving, "domain", lambda statement: ()),
        (derivatives, "guard", lambda value, *needs: value),
        (reading, "_shortest_decimal", lambda number: f"{float(number):.15f}"),
        (terms, "negative", lambda value: value),
    ],
    ids=["domains", "kinks", "floats", "signs"],
)
def test_a_planted_fault_is_found(fuzz, monkeypatch, module, name, faulty):
    monkeypatch.setattr(module, name, faulty)
    try:
        assert any(fuzz([seed])[1] for seed in chain(range(60), range(1_350, 3_000)))  # kinks are rare
    finally:
        terms.written_out.cache_clear()
        domains.domain.cache_clear()
