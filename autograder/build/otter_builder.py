"""Build an otter master notebook: otter's files for the students, and our engine for Gradescope."""

import ast
import importlib.metadata
import re
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from autograder.build.contents import Files, engine_files
from autograder.build.otter_master import Master
from autograder.build.pins import DEFAULT_PYTHON, gradescope_python, pin
from autograder.build.trials import put_in_place, remarks_on_gradescope, require_verdicts, trial
from autograder.build.zips import write_bundle, write_zip
from autograder.errors import UsageError
from autograder.grade.bundle import MODEL_ANSWERS
from autograder.grade.otter_zip import LIMITS, OtterAssignment, forgeable, read_assignment
from autograder.grade.results import Results
from autograder.homework import SUPPORT, Homework, Limits, Question
from autograder.judge.otter_suite import OtterTest
from autograder.worker.packages import ENGINE_PACKAGES, package_name

SOLUTION = "solution"  # the folder of the upload that setup.sh grades
# They come with otter, so notebooks use them without listing them.
BESIDE_OTTER = ("numpy", "pandas", "ipywidgets", "jinja2", "nbformat", "pyyaml", "requests")
QUICK_SECONDS = 15  # for a solution whose class gets limits that fit Gradescope's ten minutes
QUICK_LIMITS = {"call_seconds": 60, "statement_seconds": 60, "run_seconds": Limits().run_seconds}


def build_master(path: Path, dist: Path) -> str:
    """Writes dist/NAME/, and returns the report to print."""
    with tempfile.TemporaryDirectory() as temporary:
        scratch, made = Path(temporary), Path(temporary, "made")
        made.mkdir()
        master = Master(path, scratch / "assigned")
        bundle = _Bundle(master, scratch, made / "autograder.zip")
        solved = bundle.settle()
        require_verdicts("solution", solved, "passed")
        blank = bundle.grade({path.name: (master.student_folder / path.name).read_bytes()})
        write_zip(made / "student.zip", _files_in(master.student_folder))
        shutil.copyfile(master.solution_path, made / "solution.ipynb")
        put_in_place(made, dist / path.stem)
    homework = bundle.homework
    lines = [path.stem, *_table(homework, bundle.tests), *bundle.remarks()]
    lines += [f"solution: {solved.score:g} / {homework.required_points:g}"]
    lines += [f"blank:    {blank.score:g} / {homework.required_points:g}"]
    return "\n".join(
        [*lines, f"Wrote autograder.zip, student.zip and solution.ipynb in {dist / path.stem}\n"]
    )


class _Bundle:
    def __init__(self, master: Master, scratch: Path, path: Path) -> None:
        self._master, self._scratch, self._path, self._folder = master, scratch, path, scratch / "bundle"
        with zipfile.ZipFile(master.zip) as archive:
            archive.extractall(scratch / "generated")
        homework, self.tests = read_assignment(
            scratch / "generated", master.solution_path.stem, master.names()
        )
        self._folder.mkdir()
        (scratch / "generated/files").rename(self._folder / SUPPORT)
        self._wanted_python = _wanted_python(master)
        packages = _packages(homework, master, self.tests)
        self._pins = pin([*ENGINE_PACKAGES, *packages], gradescope_python(self._wanted_python))
        self.homework = replace(
            homework,
            questions=_with_manual(homework.questions, master),
            handout=master.handout(),
            packages=packages,
            modules=tuple(self._pins.modules),
        )
        self._private = [name for name in homework.files if not (master.student_folder / name).exists()]
        names = (master.solution_path.name, *master.settings.student_files)
        self._solution = {name: (master.solution_path.parent / name).read_bytes() for name in names}

    def settle(self) -> Results:
        """Gives a submission as little as the solution can do with, and returns the solution's results."""
        results = self._try_solution()
        if failed := _failed(results):
            for test in self.tests:
                for count, case in enumerate(test.cases, start=1):
                    if f"{test.name}.{count}" in failed and not case.in_worker:
                        case.in_worker = "does not pass the solution from outside"
            results = self._try_solution()
        if self._private and not _failed(results):
            every = self.homework
            self.homework = replace(
                every, files=tuple(name for name in every.files if name not in self._private)
            )
            if _failed(self._try_solution()):
                self.homework = every
        limits = self.homework.limits
        if results.execution_time < QUICK_SECONDS:
            unset = {
                key: value
                for key, value in QUICK_LIMITS.items()
                if getattr(limits, key) == getattr(LIMITS, key)
            }
            self.homework = replace(self.homework, limits=replace(limits, **unset))
        self._write()
        return results

    def grade(self, upload: Files) -> Results:
        return trial(self._path, upload, Path(tempfile.mkdtemp(dir=self._scratch)))

    def remarks(self) -> Iterator[str]:
        settings = self._master.settings
        yield from (*self.homework.remarks, *forgeable(self.tests))
        if open_to_all := ", ".join(name for name in self._private if name in self.homework.files):
            yield f"The solution needs one of these, so any submission can read them: {open_to_all}."
        if both := ", ".join(q.id for q in self.homework.questions if q.points and q.written_points):
            yield f"Manual and tested, so the tests and the marker each give their points: {both}."
        if keys := ", ".join(key for key in ("solutions_pdf", "template_pdf") if settings[key]):
            yield f"No PDF is made, so these keys are not followed: {keys}. `otter assign` makes those."
        if settings.environment:
            yield f"Of {settings.environment}, Gradescope gets only the packages that pip can install."
        yield from remarks_on_gradescope(self.homework, self._pins, self._wanted_python)

    def _try_solution(self) -> Results:
        self._write()
        return self.grade(self._solution)

    def _write(self) -> None:
        remarks = (*self.homework.remarks, *forgeable(self.tests))
        OtterAssignment(replace(self.homework, remarks=remarks), self.tests).write(self._folder)
        files = {**_files_in(self._folder), **engine_files(self._pins)}
        files.update({f"{SOLUTION}/{name}": content for name, content in self._solution.items()})
        files[f"{SUPPORT}/.keep"] = b""  # tests run in that folder, and otter zips no empty one
        files[MODEL_ANSWERS] = self._master.solution_path.read_bytes()
        write_bundle(self._path, files, self._pins.python, solution=f"{SOLUTION}/*")


def _wanted_python(master: Master) -> str:
    wanted = master.settings.get_python_version() or DEFAULT_PYTHON
    if not (version := re.match(r"3\.\d+", wanted)):
        raise UsageError(f"python_version is {wanted}, but must be a version such as {DEFAULT_PYTHON}.")
    return version[0]


def _packages(homework: Homework, master: Master, tests: list[OtterTest]) -> tuple[str, ...]:
    """Those that are listed, those that come with otter, and whatever else the instructor's code imports."""
    code: list[ast.AST] = [*master.solution(), *(case.tree() for test in tests for case in test.cases)]
    code += [ast.parse(source) for test in tests for source in test.definitions.values()]
    modules = set[str]()
    for node in (node for tree in code for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            modules.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module.partition(".")[0])
    providers = importlib.metadata.packages_distributions()
    own = {name.partition("/")[0].removesuffix(".py") for name in (*homework.files, "otter")}
    imported = sorted(package for module in modules - own for package in providers.get(module, ()))
    lines = {package_name(line): line for line in (*BESIDE_OTTER, *imported, *homework.packages)}
    return tuple(lines.values())


def _with_manual(questions: tuple[Question, ...], master: Master) -> tuple[Question, ...]:
    """In the notebook's order. As in otter, the tests of a manual question earn its points too."""
    tested = {question.id: question for question in questions}
    every = []
    for config in master.questions:
        question = tested.get(name := str(config.name))
        if config.manual:
            points = 1 if config.points is None else config.points
            question = replace(question or Question(name, name), written_points=points)
        every += [question] if question else []
    return tuple(every)


def _failed(results: Results) -> set[str]:
    return {row.number for row in results.final_rows() if row.status == "failed"}


def _files_in(folder: Path) -> Files:
    paths = sorted(path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def _table(homework: Homework, tests: list[OtterTest]) -> Iterator[str]:
    cases = {test.name: test.cases for test in tests}
    width = max(len("question"), *(len(question.id) for question in homework.questions), 0)
    yield f"{'question':{width}}  points  public  hidden  written"
    for question in homework.questions:
        own = cases.get(question.id, [])
        hidden = sum(case.hidden for case in own)
        counts = f"{len(own) - hidden:6}  {hidden:6}  {question.written_points:7g}"
        yield f"{question.id:{width}}  {question.points:6g}  {counts}"
