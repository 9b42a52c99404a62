import ast
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parent.parent


def test_no_class_name_is_used_for_two_things():
    files = (path for folder in ("symcurv", "proofs", "numerics") for path in (ROOT / folder).rglob("*.py"))
    nodes = (node for path in files for node in ast.parse(path.read_text("utf-8")).body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert counts and [name for name, count in counts.items() if count > 1] == []
