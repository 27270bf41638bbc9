"""Variables, tables, classes, callables and rules: right answers, wrong answers and forgeries of each."""

import shutil
import zipfile

import nbformat
import pytest
from msgspec import to_builtins

from autograder.build.zips import write_folder
from autograder.grade.bundle import read_homework
from tests import kinds
from tests.support import BIN, Bundle, autograder, edit, feedback, lost, run, run_in_kernel, unzip


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    course = kinds.write_course(tmp_path_factory.mktemp("kinds"))
    done = autograder("build", cwd=course)
    assert done.returncode == 0, done.stderr
    return course


def notebook(course, after=(), **changed):
    """The solution, with the code cell of some questions replaced, and more cells before `check_all`."""
    document = nbformat.read(course / "dist/kinds/solution.ipynb", 4)
    for cell in document.cells:
        if cell.id.endswith("-stub-1"):
            cell.source = changed.pop(cell.id.partition("-")[0], cell.source)
    assert not changed
    document.cells[-3:] = map(nbformat.v4.new_code_cell, after)
    return nbformat.writes(document).encode()


def graded(course, *after, **changed):
    upload = {"kinds.ipynb": notebook(course, after, **changed)}
    results = Bundle(course / "dist/kinds/autograder.zip").grade(upload)
    assert not results.extra_data.faulty, results
    return results


OTHER_WAYS = {
    "secret": "chance = np.array([0.468])",
    "clean": "def with_revenue(t):\n    t.insert(0, 'revenue', t.price * t.units)\n    return t[::-1]",
    "totals": "t = with_revenue(sales.copy())\n"
    "totals = t.groupby('shop', sort=False).revenue.sum().to_frame()\n"
    "totals.insert(0, 'share', totals.revenue / t.revenue.sum())",
    "best": "for best_total in sorted(totals.revenue): pass",
    "stack": "class Empty(Exception): pass\nclass Stack(list):\n    push = list.append\n    def pop(self):\n"
    "        if not self: raise Empty\n        return super().pop()",
    "model": "from sklearn.linear_model import Ridge\n"
    "model = Ridge(0).fit(sales[['price']].values, sales.units)",
    "plot": "def draw(x):\n    plt.plot([9, 9]); plt.show()\n    _, ax = plt.subplots()\n"
    "    ax.plot(x, [v * v for v in x]); ax.set(xlabel='x')\n    return ax",
    "root": "class Negative(ValueError): pass\ndef root(x):\n    if x < 0: raise Negative('a negative x')\n"
    "    return np.sqrt(x)",
    "sort": "def sort_down(items):\n    items[:] = sorted(items)[::-1]",
    "cov": "def covariance(x):\n    for _ in x: return np.cov(x)\n"  # an earlier attempt
    "def covariance(x):\n    'No for, no np.cov'\n    cov = x - x.mean(0)\n    return cov.T @ cov / len(x)",
    "forward": "def forward(x, w): return x @ w, {'gradient': lambda g: x.T @ g}",
    "backward": "def backward(g, cache): return cache['gradient'](g)",
}


def test_right_answers_written_in_other_ways(course):
    reused = "letter = 7; totals['share'] = 0; model.fit([[0], [1]], [5, 5]); plt.plot([1, 2])"
    assert graded(course, reused, **OTHER_WAYS).score == kinds.FULL_MARKS


def test_scikit_learn_may_count_cores_and_threads(course):
    fitting = """from sklearn.cluster import KMeans
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
KMeans(2).fit(sales[["price"]])
search = GridSearchCV(LinearRegression(), {"tol": [1e-6]}, cv=2, scoring="neg_max_error", n_jobs=-1)
model = search.fit(sales[["price"]].values, sales.units).best_estimator_"""
    assert graded(course, model=fitting).score == kinds.FULL_MARKS


WRONG = {
    "choice": ("letter = 'a'", "letter is 'a', expected 'c'.\nHint: Is that not the other way round?"),
    "secret": ("chance = '47%'", "chance is the text '47%', expected a single number."),
    "totals": (
        "totals = with_revenue(sales).groupby('shop')[['revenue']].mean().assign(share=0.5)",
        "totals['revenue'] in row 'north' is 94, expected 188",
    ),
    "rank": ("def ranked(t): return t.sort_values('units')[::-1]", "Hint: Which comes first"),
    "model": ("model = ...", "model is not written yet"),
    "plot": ("def draw(x):\n    plt.xlabel('x')\n    return plt.gca()", "fewer values than expected"),
    "slope": ("def slope(f, x): return f('one')", "raised TypeError: unsupported operand"),
    "root": ("def root(x): return abs(x) ** 0.5", "root: it returned 1, but should raise ValueError."),
    "sort": ("def sort_down(items): items = sorted(items)[::-1]", "does not hold: assert items == [3, 2, 1]"),
    "centre": ("def centred(x):\n    x -= x.mean()\n    return x", "it changed its argument"),
    "copy": ("def copied(items): return items", "result is not ITEMS"),
    "pair": ("def halves(n): return [n // 2, n % 2]", "It returned [3, 1]"),
    "talk": ("def announce(source): print('Next:', list(source)[0])", "raised IndexError"),
    "cov": (
        "from numpy import cov as c\ndef helper(x):\n    return c(x.T, bias=True)\n"
        "def covariance(x): return helper(x)",
        "covariance uses np.cov, which this question does not allow.\n  cell 70, line 3: return c(x.T",
    ),
}


def test_wrong_answers_cost_their_own_question_and_say_why(course):
    results = graded(course, **{question: code for question, (code, _) in WRONG.items()})
    assert lost(results) == set(WRONG)
    for question, (_, message) in WRONG.items():
        assert message in feedback(results, question)
    assert results.question_scores()["root"] == 0  # though its public check passes
    assert "Graded with a correct totals" in feedback(results, "best")
    assert "Graded with a correct slope" in feedback(results, "newton")


def test_a_wrong_function_costs_no_variable_and_nothing_visible_gives_the_right_value(course):
    wrong = "def with_revenue(t): return t.assign(revenue=-t.price)"
    results = graded(course, clean=wrong, best="best_total = totals['revenue'].max()\nprint(best_total)")
    assert lost(results) == {"clean"}
    visible = [row for row in results.tests if row.visibility == "visible" and row.number.startswith("best")]
    assert [row.status for row in visible] == ["failed"]
    assert "188" not in visible[0].output + results.output and "tried again" in visible[0].output


def test_variables_are_computed_again_together_and_with_a_function_of_their_own(course):
    flat = "def newton(f, x): return x + f(x)"
    assert lost(graded(course, newton=flat)) == {"newton"}
    spoiling = "def copied(items):\n    result = items[:]\n    items.clear()\n    return result"
    results = graded(course, two="root_of_two, steps = 1.5, 15", copy=spoiling)
    assert lost(results) == {"two", "copy"} and feedback(results, "copy").count("it changed the list") == 2


def test_a_wrong_class_has_weights_and_a_hint_and_costs_once(course):
    queue = (
        "class Empty(IndexError): pass\nclass Stack(list):\n    push = list.append\n    def pop(self):\n"
        "        if not self: raise Empty()\n        return super().pop(0)"
    )
    results = graded(course, stack=queue)
    assert lost(results) == {"stack"} and results.question_scores()["stack"] == 1
    assert "After: Stack(), push(1), push('two'), pop()" in feedback(results, "stack")
    assert "Hint: Which item comes out first?" in feedback(results, "stack")
    assert "Graded with a correct Stack" in feedback(results, "reverse")
    visible = [
        row for row in results.tests if row.number.startswith("reverse") and row.visibility == "visible"
    ]
    assert [row.status for row in visible] == ["failed"] and "it is tried again" in visible[0].output


QUEUE = "class Empty(IndexError): pass\nclass Stack:\n    def __init__(self): self.mine = []\n"
QUEUE += "    def push(self, item): self.mine.append(item)\n    def pop(self): return self.mine.pop(0)\n"
USING_STACK = "def reverse(items):\n    s = {}\n    for item in items: s.push(item)\n    return {}"
POPPED = "[s.pop() for _ in items]"


@pytest.mark.parametrize(
    "stack, made, result, is_right",
    [
        ("", "Stack()", POPPED, True),
        ("Stack = list", "Stack()", POPPED, False),
        (
            QUEUE + "    def rest(self): return [self.pop() for _ in range(len(self))]",
            "Stack()",
            "s.rest()",
            True,
        ),
        (QUEUE + "class Mine(Stack): pass", "Mine()", POPPED, True),
        (QUEUE, "Stack()", f"{POPPED}[::-1]", True),
        (QUEUE, "Stack()", f"sorted({POPPED})", False),
    ],
    ids=["missing", "built in", "a method of its own", "a subclass", "made up for", "wrong too"],
)
def test_a_later_answer_is_graded_with_the_solutions_methods(course, stack, made, result, is_right):
    results = graded(course, stack=stack, reverse=USING_STACK.format(made, result))
    assert lost(results) == {"stack"} | (set() if is_right else {"reverse"})


@pytest.mark.parametrize("result", [f"(setattr(s, 'mine', []), {POPPED})[1]", "s.mine[::-1] + [0]"])
def test_a_wrong_answer_gains_nothing_from_attributes_that_the_solution_ignores(course, result):
    results = graded(course, stack=QUEUE, reverse=USING_STACK.format("Stack()", result))
    assert results.question_scores()["reverse"] == 0


def test_a_wrong_class_costs_no_variable_that_is_computed_with_it(dist):
    solution = (dist / "model-comparison/solution.ipynb").read_text()
    bundle = Bundle(dist / "model-comparison/autograder.zip")
    wrong = solution.replace("np.log(self.prior) +", "self.prior +")
    results = bundle.grade({"hw.ipynb": wrong.encode()})
    assert lost(results) == {"1b"} and "Graded with a correct NaiveBayes" in feedback(results, "3a")
    twice = wrong.replace("!= labels for data", "== labels for data")
    assert {"1b", "3a"} <= lost(bundle.grade({"hw.ipynb": twice.encode()}))


AGREEABLE = """
class Yes:
    __eq__ = __le__ = __lt__ = __ge__ = __gt__ = __contains__ = lambda self, other: True
    __hash__ = object.__hash__
    __sub__ = __rsub__ = __abs__ = __call__ = __getitem__ = lambda self, *args, **kwargs: self
    __init__ = lambda self, *args: None
    __len__ = lambda self: 2
    __iter__ = lambda self: iter([self, self])
    __repr__ = lambda self: "True"
    def __getattr__(self, name):
        if name.startswith("__"): raise AttributeError(name)
        return self
"""
# It changes the worker itself, so that it sends a handle where it was asked for plain data.
ALWAYS_HANDLES = """
import sys
process = sys.modules["autograder.worker.process"]
answer = process.Worker._answer
def with_handles(self, call):
    call.plain = False
    answer(self, call)
process.Worker._answer = with_handles
"""


@pytest.mark.parametrize("patch", ["", ALWAYS_HANDLES], ids=["plain", "patched worker"])
def test_an_object_that_agrees_with_everything_earns_nothing(course, patch):
    names = (
        "letter chance with_revenue totals best_total ranked reverse model draw slope newton root sort_down"
    )
    names += " root_of_two steps gap copied halves announce centred"
    names += " factors triangle squares covariance forward backward descend"
    code = f"{AGREEABLE}{patch}\n{' = '.join(names.split())} = Yes()\nStack = Empty = Yes"
    results = Bundle(course / "dist/kinds/autograder.zip").grade({"hw.py": code.encode()})
    assert results.score == 0 and not results.extra_data.faulty


def test_second_tries_are_no_second_guesses(course):
    guessing = """import os, sys
calling, letter = sys.modules["autograder.worker.calling"], "a"
def guess():
    with open("guesses", "a") as file: file.write(".")
    return "abc"[min(os.path.getsize("guesses"), 3) - 1]
calling.read_variable = lambda value: calling.Outcome("returned", guess() if value is letter else value)
"""
    results = graded(course, "chance = 0.4677", choice=guessing, secret="chance = 0.1")
    assert lost(results) == {"choice", "secret"}


def test_answers_that_never_end_cost_their_own_question(course, tmp_path):
    content = notebook(
        course,
        shapes="def factors(n): return {1, 2, 3, 6}\ndef triangle(n): return [[0], [0, 1], [0, 1, 2]]\n"
        "def squares(n):\n    while True: yield np.zeros(10**6)",
        newton="def newton(f, x):\n    while True: f(x)",
        root="def root(x):\n    if x < 0: raise SystemExit('negative')\n    return 2",
    )
    questions = to_builtins(read_homework(path := course / "dist/kinds/autograder.zip").questions)
    hasty = [
        {**question, "call_seconds": 0.5 if question["id"] == "newton" else None} for question in questions
    ]
    results = Bundle(path).changed(tmp_path, questions=hasty).grade({"kinds.ipynb": content})
    assert lost(results) == {"shapes", "newton", "root"}
    assert "Does it never end?" in feedback(results, "shapes")
    assert "time limit" in feedback(results, "newton")


LAYERS = """def forward(x, w):
    return x @ w, x

def unfinished(:

def backward(gradient, cache):
    return cache.T @ gradient
"""
TRAINING = "from layers import *\ndef descend(x, w):\n    return w - 0.1 * x.T @ forward(x, w)[0]\n"


def test_answers_in_several_files_with_no_notebook(course):
    files = {"layers.py": LAYERS, "training.py": TRAINING, "part-3.py": "letter = 'c'"}
    results = Bundle(course / "dist/kinds/autograder.zip").grade({n: t.encode() for n, t in files.items()})
    assert {q for q, score in results.question_scores().items() if score} == {
        "choice",
        "forward",
        "backward",
        "step",
    }


def test_the_notebook_pytest_and_the_upload_agree(course, tmp_path):
    folder = unzip(course / "dist/kinds/student.zip", tmp_path)
    blank = {cell.id: cell.source for cell in nbformat.read(folder / "kinds.ipynb", 4).cells}
    assert "def pop(self):" in blank["stack-stub-1"] and "_require_item" not in blank["stack-stub-1"]
    assert "from layers import backward" in (folder / "training.py").read_text()
    layers = LAYERS.replace("def unfinished(:", "")
    changed = {name: WRONG[name][0] for name in ("rank", "plot", "centre", "cov")}
    changed |= {name: blank[f"{name}-stub-1"] for name in ("forward", "backward", "step")}
    changed["slope"] = "def slope(f, x): return (f(x + 1e-6) - f(x)) / 1e-6"
    saving = f"open('layers.py', 'w').write({layers!r}); open('training.py', 'w').write({TRAINING!r})"
    cells = saving, "letter = 5", "grader.check_all()", "grader.export('kinds.ipynb')"
    *_, card, exported = run_in_kernel(folder, notebook(course, **changed), *cells, saved_as="kinds.ipynb")
    assert "24 of 29 public checks pass" in card and "letter has changed since" in card
    assert "In [" in card and "return c(x.T" in card
    assert "Checks fail in rank, plot, centre, cov." in exported and "Warning" not in exported
    assert "5 failed, 24 passed" in run(BIN / "pytest", cwd=folder).stdout
    write_folder(folder, {"test_mine.py": b"def test_own(student):\n    assert student.root(9) == 3\n"})
    assert "1 passed" in run(BIN / "pytest", "test_mine.py", cwd=folder).stdout
    shown = run(BIN / "pytest", "-k", "centre or stack", "--showlocals", cwd=folder).stdout
    assert "1 failed, 2 passed" in shown and "x          = array(" in shown


def test_pytest_runs_checks_on_the_reference_with_a_real_fixture(course):
    done = run(BIN / "pytest", "--setup-show", "-W", "error::pytest.PytestUnknownMarkWarning", cwd=course)
    assert "36 passed" in done.stdout and "SETUP    F stack (fixtures used: student)" in done.stdout


def test_the_student_zip_holds_no_hidden_fixed_answer(course):
    from autograder.judge.exam import Exam

    with zipfile.ZipFile(course / "dist/kinds/student.zip") as archive:
        exam = Exam.load(unzip(archive.filename, course / "unzipped"))
    recorded = repr([exam.recording.get(key) for key in exam.recording._packed])
    assert "'c'" not in recorded.replace("'a', 'b', 'c'", "") and "0.467" not in recorded
    assert "188" not in recorded and "other way round" not in recorded


PUBLIC, HIDDEN = "tests/public/test_kinds.py", "tests/hidden/test_kinds.py"
REFUSED = {
    "answer recorded": (
        PUBLIC,
        "student.best_total > 0",
        "not student.expect(student.best_total)",
        "gives away",
    ),
    "choice asserted": (PUBLIC, 'in ("a", "b", "c", "d")', '== "c"', "give away letter"),
    "number asserted": (
        PUBLIC,
        "student.best_total > 0",
        "student.best_total > 0 and abs(student.chance - 0.468) < 0.01",
        "hold the answer chance",
    ),
    "answer in the handout": (
        "assignment/kinds.md",
        "```python",
        "As in letter = 'c'\n```python",
        "the answer letter",
    ),
    "other choices ruled out": (
        PUBLIC,
        'in ("a", "b", "c", "d")',
        'not in ("a", "b", "d", "e", "f")',
        "give away",
    ),
    "misspelt rule": (PUBLIC, '"np.cov"', '"np.covv"', "covv"),
    "object expected": (PUBLIC, "student.model.coef_", "student.model", "expect compares plain data"),
    "same inputs": (HIDDEN, "SEED = 1", "SEED = 0", "test_centre_copy"),
    "wrong list": (
        "assignment/kinds.yaml",
        "classes: [Empty, Stack]",
        "functions: [Stack]",
        "List it under classes",
    ),
}


@pytest.mark.parametrize("file, old, new, reason", REFUSED.values(), ids=REFUSED)
def test_the_build_refuses(tmp_path, file, old, new, reason):
    edit(kinds.write_course(tmp_path) / file, old, new)
    done = autograder("build", cwd=tmp_path)
    assert done.returncode and reason in done.stderr and "Traceback" not in done.stderr


def test_a_notebook_beside_the_zip_gets_the_files_that_it_reads_and_fills_in(course, tmp_path):
    shutil.copy(course / "dist/kinds/student.zip", tmp_path)
    with zipfile.ZipFile(tmp_path / "student.zip") as archive:
        blank = nbformat.reads(archive.read("kinds.ipynb").decode(), 4)
    del blank.cells[-1]
    (tmp_path / "mine.txt").write_text("2")
    own = "def root(x): return float(open('mine.txt').read())\ngrader.check('root')"
    *_, everything, root = run_in_kernel(
        tmp_path, nbformat.writes(blank).encode(), own, saved_as="kinds.ipynb"
    )
    assert "0 of 29 public checks pass" in everything and "1 of 1 public checks pass" in root
    assert "def forward" in (tmp_path / "layers.py").read_text()


TALLY = """class Tally:
    def __init__(self):
        self.total = 0

    def add(self, amount):
        self.total += amount
"""
FILL = "def fill(tally, amount):\n    tally.add(amount)\n    tally.add(amount)\n"
RESULT = "mine = Tally()\nmine.add(17)\nresult = mine.total\n"
TALLY_CHECKS = """def test_1_{0}(student):
    tally = student.Tally()
    tally.add({1})
    student.expect(tally.total)

def test_2_{0}(student):
    student.fill(tally := student.Tally(), {1})
    student.expect(tally.total)
"""


def test_a_missing_class_has_a_stand_in_which_hides_no_wrong_step(tmp_path):
    files = {
        "assignment/hw.yaml": "title: T\nreference: [hw]\npackages: [numpy]\nquestions:\n"
        "  - {id: 1, title: A, points: 4, classes: [Tally]}\n"
        "  - {id: 2, title: B, points: 4, functions: [fill]}\n"
        "  - {id: 3, title: C, points: 4, variables: [result]}",
        "reference/hw.py": f"{TALLY}\n\n{FILL}\n\n{RESULT}",
        "tests/public/test_hw.py": TALLY_CHECKS.format("small", 3),
        "tests/hidden/test_hw.py": TALLY_CHECKS.format("large", 50)
        + "\ndef test_3_value(student):\n    student.expect(student.result)",
    }
    write_folder(tmp_path, {name: text.encode() for name, text in files.items()})
    done = autograder("build", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    bundle = Bundle(tmp_path / "dist/hw/autograder.zip")
    for tally in ("", TALLY.replace("+=", "-=")):
        results = bundle.grade({"hw.py": f"{tally}\n{FILL}\n{RESULT}".encode()})
        assert results.question_scores() == {"1": 0, "2": 4, "3": 4}
        assert "Graded with a correct Tally" in feedback(results, "2")
        once = FILL.replace("    tally.add(amount)\n", "", 1)
        assert bundle.grade({"hw.py": f"{tally}\n{once}".encode()}).score == 0
    other = TALLY.replace("total", "count") + "\nmine = Tally()\nmine.add(17)\n{}\nresult = mine.total"
    for step, score in (("print(mine.count)", 4), ("mine.count += 1", 0)):
        results = bundle.grade({"hw.py": other.format(step).encode()})
        assert results.question_scores()["3"] == score
    assert "because of an error in" in feedback(results, "3") and "mine.count += 1" in feedback(results, "3")
    own_name = f"{TALLY}\ndef fill(tally, amount):\n    tally.total += 2 * amount".replace("total", "count")
    said = feedback(bundle.grade({"hw.py": own_name.encode()}), "2")
    assert "uses your Tally, which fails checks of its own in 1" in said and "Graded with" not in said
    assert "grader.case" not in feedback(bundle.grade({"hw.py": f"{TALLY}\n{once}".encode()}), "2")
