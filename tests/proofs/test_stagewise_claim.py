"""The claim about stagewise backpropagation fails when any term of that code has the wrong sign."""

import ast
import inspect

import pytest

from symcurv.models import network_rows, stagewise

SOURCE = inspect.getsource(stagewise)
SUMS = [
    node.lineno
    for node in ast.walk(ast.parse(SOURCE))
    if isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)
]


def with_sign_flipped(line):
    tree, namespace = ast.parse(SOURCE), {"__name__": stagewise.__name__}
    (node,) = (node for node in ast.walk(tree) if isinstance(node, ast.AugAssign) and node.lineno == line)
    node.op = ast.Sub()
    exec(compile(tree, stagewise.__file__, "exec"), namespace)
    return namespace["add_hessian"]


def test_there_are_terms_to_flip():
    assert len(SUMS) >= 6


@pytest.mark.parametrize("line", SUMS)
def test_verify_fails_with_a_sign_flipped(line, command, monkeypatch):
    monkeypatch.setattr(network_rows, "add_hessian", with_sign_flipped(line))
    status, out, _ = command("verify", "stagewise-backpropagation")
    assert status == 1
    assert "FAIL " in out and "∇²E" in out.partition("FAIL ")[2].splitlines()[0]
