import json
from html.parser import HTMLParser

import pytest

from symcurv.proofs import ORDER

SCRIPT = '''
import sympy
import symcurv as sc

x = sympy.Symbol("<script>x")
print("noise")

@sc.claim("square", source="[bold]me[/bold]")
def square(argument):
    """<b>Squares</b> are not negative."""
    argument.prove("[red]for all x", x**2 >= 0, given=[x < 5])

@sc.claim("cube")
def cube(argument):
    argument.prove("for all x", x**3 >= 0)
'''


@pytest.fixture
def script(tmp_path):
    (tmp_path / "mine.py").write_text(SCRIPT)
    return tmp_path / "mine.py"


def tags(page):
    parser, found = HTMLParser(), set()
    parser.handle_starttag = lambda tag, attributes: found.add(tag)
    parser.feed(page)
    return found


def test_every_shipped_claim_passes_in_the_papers_order(command, tmp_path):
    status, out, _ = command("verify", "--json", "--report", tmp_path / "new")
    claims = json.loads(out)["claims"]
    assert [(claim["id"], claim["failure"]) for claim in claims] == [(id, None) for id in ORDER]
    assert status == 0
    assert all(claim["passed"] and claim["evidence"] in ("symbolic", "certified") for claim in claims)
    page = (tmp_path / "new" / "verify.html").read_text()
    assert all(id in page for id in ORDER)
    assert "mfrac" in tags(page) and "://" not in page


def test_listing_checks_nothing(command, script):
    status, out, _ = command("verify", script, "--list", "--json")
    assert (status, [claim["id"] for claim in json.loads(out)["claims"]]) == (0, ["square", "cube"])
    assert "theorem-1" in command("verify", "--list")[1]


def test_an_id_shows_steps_hypotheses_theorems_and_errata(command):
    status, out, _ = command("verify", "theorem-1", "xor-escape")
    assert status == 0
    for part in ("Cauchy interlacing", "given e ≠ 0", "counterexample:", "correction:", "2 of 2 passed"):
        assert part in out


def test_a_failed_claim_gives_status_1_and_its_counterexample(command, script):
    status, out, _ = command("verify", script)
    assert status == 1
    assert "false at" in out and "1 of 2 passed" in out
    assert [claim["passed"] for claim in json.loads(command("verify", script, "--json")[1])["claims"]] == [
        True,
        False,
    ]


def test_users_text_stays_text(command, script, tmp_path):
    status, out, _ = command("verify", script, "square", "--report", tmp_path)
    assert status == 0
    assert "[bold]me[/bold]" in out and "[red]for all x" in out
    page = (tmp_path / "verify.html").read_text()
    assert "script" not in tags(page) and "&lt;b&gt;Squares" in page


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("x = 1", "declares no claim"),
        ("def broken(:", "SyntaxError"),
        ("\n1 / 0", "ZeroDivisionError on line 2"),
        ("raise SystemExit(0)", "SystemExit"),
        (SCRIPT.replace('"cube"', '"square"'), "two claims"),
        (SCRIPT.replace("def cube", "def square").replace('"cube"', '"square"'), "two claims"),
    ],
)
def test_a_bad_script_is_bad_input(command, script, source, cause):
    script.write_text(source)
    status, out, error = command("verify", script)
    assert (status, out) == (2, "")
    assert cause in error


def test_a_claim_whose_function_name_is_reused_is_still_checked(command, script):
    script.write_text(SCRIPT.replace("def cube", "def square"))
    assert [claim["id"] for claim in json.loads(command("verify", script, "--json")[1])["claims"]] == [
        "square",
        "cube",
    ]


def test_bad_arguments_name_their_cause(command, script):
    for arguments, cause in [
        (["theorem-9"], "did you mean theorem-"),
        (["absent.py"], "no such file"),
        (["--report", script], "is a file"),
        (["--list", "--report", script.parent], "checks nothing"),
    ]:
        status, _, error = command("verify", *arguments)
        assert status == 2 and cause in error


def test_a_result_of_ours_is_marked_wherever_it_is_shown(command, script, tmp_path):
    script.write_text(SCRIPT.replace('source="[bold]me[/bold]"', "ours=True"))
    for options in (["--list"], []):
        claims = json.loads(command("verify", script, "--json", *options)[1])["claims"]
        assert [claim["ours"] for claim in claims] == [True, False]
        assert "holds (ours)" in command("verify", script, *options)[1]
    assert "ours: not a statement" in command("verify", script, "square", "--report", tmp_path)[1]
    assert "holds (ours)" in (tmp_path / "verify.html").read_text()


def test_a_result_of_ours_is_never_an_erratum(command, script):
    script.write_text(SCRIPT.replace('source="[bold]me[/bold]"', 'ours=True, outcome="refuted"'))
    status, _, err = command("verify", script)
    assert status == 2 and "never an erratum" in err
