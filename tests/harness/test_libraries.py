"""Fork servers import a submission's libraries ahead, and no submission finds another's."""

import pytest

from autograder.homework import Homework, Question, Signature
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import MAX_SERVERS, open_launcher
from autograder.sandbox.libraries import libraries_of
from autograder.values.messages import Call

HOMEWORK = Homework(
    "hw", "", (Question("1", "", functions=("f",)),), packages=("scipy", "requests", "pillow")
)
PLOTTING = Homework(
    "hw",
    "",
    HOMEWORK.questions,
    signatures={"f": Signature()},
    packages=("matplotlib",),
    modules=("matplotlib",),
)


def test_only_known_libraries_that_the_text_imports_are_chosen(tmp_path):
    (tmp_path / "helper.py").write_text("from sklearn import tree")
    files = {"helper.py": tmp_path / "helper.py", "requests.py": tmp_path / "helper.py"}
    cells = ["import antigravity, pandas as pd, helper, requests", "import matplotlib.pyplot as plt"]
    assert libraries_of(cells, files, HOMEWORK).names == ("pandas", "sklearn", "sklearn.tree")
    assert "matplotlib.pyplot" in libraries_of([*cells, "def f():\n    plt.plot([1])"], files, HOMEWORK).names


@pytest.mark.parametrize(("last", "is_ahead"), [("data = 3", False), ("data = [3]", True)])
def test_pyplot_is_imported_ahead_once_the_figures_cannot_be_skipped(last, is_ahead):
    cells = {
        "cell 1": "import sys\ndef f(): return data, 'matplotlib.pyplot' in getattr(sys, 'modules')",
        "cell 2": last,
        "cell 3": "import matplotlib.pyplot as plt\nplt.plot(data)",
    }
    with open_launcher() as launcher, RemoteAnswers(launcher, PLOTTING, cells, {}) as answers:
        prepared, prepare = [], launcher.prepare
        launcher.prepare = lambda libraries: (prepared.append(libraries.names), prepare(libraries))
        answers.begin_check("quick", fresh=True)
        assert answers.call(Call("f", (), {}), {}, 60).value == ([3] if is_ahead else 3, is_ahead)
    assert prepared == [(), ("matplotlib.pyplot",)][: 1 + is_ahead]


@pytest.mark.parametrize(
    ("scratch", "is_lean"),
    [
        ("import math\nn = 3\ndef unused(): pass", True),
        ("import matplotlib.cm", False),
        ("text = 'a' * 1000", False),
        ("print(list(range(3)))", False),
    ],
)
def test_a_load_is_lean_only_if_no_scratch_work_could_have_taken_memory(scratch, is_lean):
    cells = {"cell 1": "def f(): return 1", "cell 2": scratch}
    with open_launcher() as launcher, RemoteAnswers(launcher, PLOTTING, cells, {}) as answers:
        answers.load()
        assert answers.is_lean == is_lean


def test_thousands_of_secrets_reach_the_fork_server(tmp_path):
    secrets = [tmp_path / f"the folder of synthetic student number {number}" for number in range(3000)]
    for folder in secrets:
        folder.mkdir()
    cells = {"cell 1": "def f(): return 1"}
    with open_launcher(secrets) as launcher, RemoteAnswers(launcher, HOMEWORK, cells, {}) as answers:
        assert answers.call(Call("f", (), {}), {}, 60).value == 1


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
