"""Fork servers import a submission's libraries ahead, and no submission finds another's."""

from autograder.homework import Homework, Question
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import MAX_SERVERS, open_launcher
from autograder.sandbox.libraries import libraries_of
from autograder.values.messages import Call

HOMEWORK = Homework(
    "hw", "", (Question("1", "", functions=("f",)),), packages=("scipy", "requests", "pillow")
)


def test_only_known_libraries_that_the_text_imports_are_chosen(tmp_path):
    (tmp_path / "helper.py").write_text("from sklearn import tree")
    files = {"helper.py": tmp_path / "helper.py", "requests.py": tmp_path / "helper.py"}
    cells = ["import antigravity, pandas as pd, helper, requests", "import matplotlib.pyplot as plt"]
    assert libraries_of(cells, files, HOMEWORK).names == ("pandas", "sklearn", "sklearn.tree")
    assert "matplotlib.pyplot" in libraries_of([*cells, "def f():\n    plt.plot([1])"], files, HOMEWORK).names


def test_a_submission_finds_its_own_libraries_imported_and_no_others():
    names = ["scipy.special", "scipy.linalg", "requests", "PIL.Image", "pandas", "scipy.special"]
    assert len(set(names)) > MAX_SERVERS
    found = []
    with open_launcher() as launcher:
        for name in names:
            code = f"import sys\nfound = [n for n in {names[:-1]} if n in sys.modules]\nimport {name}"
            with RemoteAnswers(
                launcher, HOMEWORK, {"cell 1": code + "\ndef f(): return found"}, {}
            ) as answers:
                answers.begin_check("jupyter", fresh=True)
                found.append(answers.call(Call("f", (), {}), {}, 60).value)
    assert found[2:] == [["requests"], ["PIL.Image"], None, found[0]] and "scipy.special" in found[0]
