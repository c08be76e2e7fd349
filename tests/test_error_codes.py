"""Every code that the source can refuse with is explained in the docs."""

import ast
import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGES = ("cohorts", "coordination", "provenance", "rooms", "runtime")
CODE = re.compile(r"[a-z][a-z_0-9]*\.[a-z_]+")
# Besides the exception classes themselves, these take a code.
TAKERS = {"__init__", "_fail", "exceeded"}


def source_nodes():
    files = (file for package in PACKAGES for file in (ROOT / package).rglob("*.py"))
    return [node for file in files for node in ast.walk(ast.parse(file.read_text()))]


def last_name(node):
    return ast.unparse(node).rpartition(".")[2]


def raised_codes():
    nodes = source_nodes()
    classes = [node for node in nodes if isinstance(node, ast.ClassDef)]
    errors = {"Exception"}
    while more := {c.name for c in classes if errors & set(map(last_name, c.bases))} - errors:
        errors |= more
    return {
        part.value
        for node in nodes
        if isinstance(node, ast.Raise)
        or (isinstance(node, ast.Call) and last_name(node.func) in errors | TAKERS)
        for part in ast.walk(node)
        if isinstance(part, ast.Constant) and CODE.fullmatch(str(part.value))
    }


def test_every_code_is_on_a_docs_page():
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    codes = raised_codes()
    # The table of invariants gives their common prefix once.
    missing = [code for code in codes if f"`{code.removeprefix('cohort.')}`" not in pages]

    assert {"room.not_found", "turn.fenced", "cohort.too_small", "upstream.timeout"} <= codes
    assert sorted(code for code in missing if f"`{code}`" not in pages) == []
