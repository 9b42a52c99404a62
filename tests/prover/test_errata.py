"""docs/errata.md says what the proofs say. Run this file with Python to write the page again."""

import itertools
from pathlib import Path

from symcurv.prover import shipped_claims

PAGE = Path(__file__).parents[2] / "docs" / "errata.md"
OPENING = """# Errata

The statements of the two papers that do not hold as printed:

- Mizutani & Dreyfus, "An analysis on negative curvature induced by singularity in multi-layer neural-network learning"
- Satoh & Nakano, "Eigen Vector Descent and Line Search for Multilayer Perceptron"

**One rule for corner cases.** A paper is read as its authors meant it. Its standing assumptions, the setting of the
passage and any non-degeneracy that it plainly takes for granted count as given. A statement that is true under them
holds, and `symcurv verify ID` shows what was taken as given. A result that `verify` marks as ours is not the paper's
statement, and is never an erratum.

**Amended** is a general statement that still fails on some case its wording covers, and holds with an added hypothesis.
**Refuted** is a printed formula, a step of a proof or a named instance that is false. Every counterexample here is checked
and every correction proved. `python tests/prover/test_errata.py` writes this page from the proofs, and a test fails if the
two differ.
"""  # noqa: E501


def escaped(text):
    return text.replace("*", r"\*")


def section(result):
    claim = result.claim
    assert result.failure is None
    parts = {
        "Statement": [claim.statement],
        "Counterexample": result.counterexamples,
        "Correction": result.corrections,
    }
    lines = [f"- **{name}.** {escaped(text)}" for name, texts in parts.items() for text in texts]
    return "\n".join([f"### `{claim.id}`: {claim.outcome}", "", f"{claim.source}.", "", *lines, ""])


def page():
    results = [claim.run() for claim in shipped_claims() if claim.outcome != "holds"]
    papers = itertools.groupby(results, key=lambda result: result.claim.source.split(",")[0])
    return "\n".join(
        [OPENING, *(part for paper, some in papers for part in (f"## {paper}\n", *map(section, some)))]
    )


def test_the_errata_page_is_in_step_with_the_proofs():
    assert PAGE.read_text(encoding="utf-8") == page(), "run python tests/prover/test_errata.py"


def test_the_readme_counts_the_claims_and_the_errata():
    readme = " ".join((PAGE.parents[1] / "README.md").read_text(encoding="utf-8").split())
    theirs = [claim for claim in shipped_claims() if not claim.ours]
    assert f"check {len(theirs)} claims of two papers" in readme
    assert f"[{sum(claim.outcome != 'holds' for claim in theirs)} that need correcting]" in readme


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
