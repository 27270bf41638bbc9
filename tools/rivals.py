"""The naive-bayes checks, packaged for stock otter-grader and for gradescope-utils."""

import compileall
import json
import pickle
import subprocess
import sys
from pathlib import Path

from autograder.build.zips import write_folder
from autograder.judge.exam import Exam
from autograder.judge.suite import Check, suite_file

OTTER_HEADER = """from otter.test_files import test_case
OK_FORMAT = False
name = {question!r}
"""
OTTER_CASE = """
@test_case(points={points}, hidden={hidden})
def test_{index}(env):
    import plain_student
    plain_student.run_check({id!r}, env)
"""
UNITTEST_HEADER = """import json, sys, unittest
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner
import plain_student

env = {}
for cell in json.load(open(sys.argv[1]))["cells"]:
    if cell["cell_type"] == "code":
        exec("".join(cell["source"]), env)

class Checks(unittest.TestCase):
"""
UNITTEST_CASE = """
    @weight({points})
    def test_{index}(self):
        plain_student.run_check({id!r}, env)
"""
UNITTEST_FOOTER = """
with open(sys.argv[2], "w") as results:
    JSONTestRunner(stream=results).run(unittest.defaultTestLoader.loadTestsFromTestCase(Checks))
"""


def write_rivals(bundle: Path, folder: Path) -> None:
    """`bundle` is ours, unpacked. Writes run_tests.py, otter.zip, and public/ for `otter check`."""
    exam = Exam.load(bundle)
    expected = {check.id: exam.script(check).accepted for check in exam.checks}
    support = {
        "plain_student.py": Path(__file__).with_name("plain_student.py").read_bytes(),
        "expected.pickle": pickle.dumps({**expected, "parameters": exam.homework.parameters}),
        "public_checks.py": suite_file(bundle, exam.homework, hidden=False).read_bytes(),
        "hidden_checks.py": suite_file(bundle, exam.homework, hidden=True).read_bytes(),
        **{name: (bundle / name).read_bytes() for name in ("fixtures/__init__.py", *exam.homework.files)},
    }
    write_folder(folder, support)
    (folder / "run_tests.py").write_text(
        UNITTEST_HEADER + _cases(UNITTEST_CASE, exam.checks) + UNITTEST_FOOTER
    )
    for question in (question for question in exam.homework.questions if question.functions):
        own = [check for check in exam.checks if check.question is question]
        for name, checks in (("tests", own), ("public", [check for check in own if not check.hidden])):
            text = OTTER_HEADER.format(question=question.id) + _cases(OTTER_CASE, checks)
            write_folder(folder, {f"{name}/{question.id}.py": text.encode()})
    otter = Path(sys.executable).with_name("otter")
    subprocess.run(
        [otter, "generate", "-o", "otter.zip", *{name.partition("/")[0] for name in support}],
        cwd=folder,
        check=True,
    )
    compileall.compile_dir(folder, quiet=1)


def for_otter(notebook: bytes) -> bytes:
    """A filled-in handout without `grader`, whose calls otter's own would skip while grading."""
    document = json.loads(notebook)
    for cell in document["cells"]:
        source = "".join(cell["source"]).replace("with grader.once_solved():", "if True:")
        cell["source"] = "" if "grader" in source else source
    return json.dumps(document).encode()


def _cases(template: str, checks: list[Check]) -> str:
    return "".join(
        template.format(index=i, id=c.id, points=c.points, hidden=c.hidden) for i, c in enumerate(checks)
    )
