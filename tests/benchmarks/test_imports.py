"""The benchmarks are too slow for the tests, but a name that they import must not go unnoticed."""

import ast
from pathlib import Path

import pytest


@pytest.mark.parametrize("script", sorted(Path(__file__).parent.glob("*.py")), ids=lambda path: path.stem)
def test_what_a_benchmark_takes_from_wold_exists(script):
    for node in ast.walk(ast.parse(script.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("wold"):
            names = [alias.name for alias in node.names]
            module = __import__(node.module, fromlist=names)
            assert [name for name in names if not hasattr(module, name)] == []
