"""Folders show the trust boundary, and imports go only downwards."""

import ast
import inspect
import re

from autograder.values import link
from tests.support import ROOT

ORDER = """errors processes homework catalogue values worker sandbox judge read grade classroom student build
    cli __main__"""


def imports():
    """Each as the importing file, and the module that it imports."""
    for path in (ROOT / "autograder").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            modules = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom):
                modules = [f"{node.module}.{alias.name}" for alias in node.names]
            for module in modules:
                yield path.relative_to(ROOT / "autograder").with_suffix("").parts, module.split(".")


def test_imports_go_only_downwards():
    rank = {"__version__": -1, **{name: index for index, name in enumerate(ORDER.split())}}
    ours = [(file, module) for file, module in imports() if module[0] == "autograder"]
    assert len(ours) > 100
    assert [(file, module) for file, module in ours if rank[module[1]] > rank[file[0]]] == []


def test_only_the_fork_server_imports_what_runs_a_submission():
    """worker.packages says which imports Gradescope has, and worker.statements only reads code."""
    inert = ("packages", "statements")
    trusted = ("values", "sandbox", "judge", "read", "grade", "classroom")
    users = {
        file
        for file, module in imports()
        if file[0] in trusted and module[:2] == ["autograder", "worker"] and module[2] not in inert
    }
    assert users == {("sandbox", "fork_server")}
    pickling = {file for file, module in imports() if module[0] in ("pickle", "marshal", "dill")}
    assert pickling == {("worker", "objects"), ("worker", "otter_answers"), ("values", "link")}
    assert re.findall(r".*import.*pickle.*", inspect.getsource(link)) == [
        "from pickle import dumps as pickled"
    ]
