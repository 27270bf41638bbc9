"""One homework of a course folder, read into memory: settings, reference, handout, checks, catalogue."""

import io
import linecache
import re
import traceback
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cached_property
from itertools import product
from pathlib import Path
from types import CodeType
from typing import Any

from msgspec.structs import replace

from autograder.build.handout import Handout
from autograder.build.pins import gradescope_python, pin
from autograder.build.reference import Reference, text_of
from autograder.build.settings import SettingsFile, suggestion
from autograder.catalogue import Entry
from autograder.errors import UsageError
from autograder.homework import Homework
from autograder.judge.student import Student
from autograder.judge.suite import import_file, importing_from, load_checks, suite_file
from autograder.read.notebook import as_text
from autograder.values import wire
from autograder.values.messages import Code
from autograder.values.signatures import signature_of
from autograder.worker.calling import Namespace
from autograder.worker.figures import close_figures
from autograder.worker.local import LocalAnswers
from autograder.worker.packages import ENGINE_PACKAGES

SOLUTION_FILE = "the solution"
OTTER_MARKER = re.compile("# *(ASSIGNMENT CONFIG|BEGIN QUESTION)", re.IGNORECASE)


def master_notebooks(course: Path) -> dict[str, str]:
    """The text of each of otter's, by name."""
    texts = {path.stem: as_text(path.read_bytes()) for path in (course / "assignment").glob("[!.]*.ipynb")}
    return {name: text for name, text in texts.items() if OTTER_MARKER.search(text)}


def homework_names(course: Path, wanted: list[str] | None = None) -> list[str]:
    masters = master_notebooks(course)
    theirs = "".join(masters.values())  # a master notebook may name YAML files of its own
    own = [path for path in (course / "assignment").glob("[!.]*.y*ml") if path.name not in theirs]
    names = sorted([*masters, *(path.stem for path in own if path.suffix == ".yaml")])
    for name in (name for name in masters if names.count(name) > 1):
        raise UsageError(f"assignment/ has both {name}.yaml and the otter notebook {name}.ipynb. Rename one.")
    for path in (path for path in own if path.suffix == ".yml"):
        if not wanted or path.stem in wanted:
            raise UsageError(f"Rename {path} to end in .yaml.")
    if not names:
        raise UsageError(
            f"{course.resolve()} is not a course folder: it has no assignment/NAME.yaml, and no otter "
            "master notebook at assignment/NAME.ipynb. "
            "`autograder new DIR` makes one."
        )
    for name in wanted or ():
        if name not in names:
            raise UsageError(f"There is no assignment/{name}.yaml. {suggestion(name, names)}")
    return wanted or names


@contextmanager
def running_course_code(course: Path) -> Iterator[None]:
    """An error in the instructor's own Python is reported with its place, and without our frames."""
    try:
        with importing_from(course):
            yield
    except UsageError:
        raise
    except SyntaxError as error:
        raise UsageError(f"{error.filename}, line {error.lineno}: {error.msg}") from None
    except Exception as error:
        folders = [str(course / folder) for folder in ("reference", "tests", "fixtures")]
        frames = [
            f for f in traceback.extract_tb(error.__traceback__) if f.filename.startswith(tuple(folders))
        ]
        if not frames:
            raise
        raise UsageError(f"{frames[-1].filename}, line {frames[-1].lineno}: {error!r}") from None


def _compiled(source: str, name: str) -> CodeType:
    linecache.cache[name] = (0, None, source.splitlines(keepends=True), name)
    return compile(source, name, "exec")


class Assignment:
    def __init__(self, course: Path, name: str) -> None:
        self.course, self.name = course.resolve(), name
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", name, re.ASCII):
            raise UsageError(f"Rename assignment/{name}.yaml: use only letters, digits, - and _.")
        self._file = SettingsFile(self.course / "assignment" / f"{name}.yaml")
        self.settings = settings = self._file.settings
        self._check_files()
        with running_course_code(self.course):
            self.reference = Reference(self._modules("reference"), settings.parameters, settings.variables)
            self._check_answers()
            self.handout = Handout(self._file.path.with_suffix(".md"), name, settings, self.reference)
            self.homework = self._homework()
            self.solution = text_of(self.reference.closure(self.homework.signatures)) + "\n"
            self.checks = load_checks(self.course, self.homework)
            catalogue = [import_file(path) for path in self._modules("reference/catalogue") if path.exists()]
        self._catalogue = catalogue
        self.entries = self._entries([value for module in catalogue for value in vars(module).values()])
        self.equivalent_mutants: dict[str, str] = {
            line: reason
            for module in catalogue
            for line, reason in getattr(module, "EQUIVALENT_MUTANTS", {}).items()
        }
        paths = {hidden: suite_file(self.course, self.homework, hidden) for hidden in (False, True)}
        # The text of each suite that exists, by whether it is the hidden one.
        self.suites = {hidden: as_text(path.read_bytes()) for hidden, path in paths.items() if path.exists()}
        self.pins = pin(self._packages(), gradescope_python(settings.python))
        hidden = Counter(check.question.id for check in self.checks if check.hidden)
        self.homework = replace(self.homework, hidden_checks=dict(hidden), modules=tuple(self.pins.modules))
        self._check_suites()
        self._check_parameters()
        self._check_rubrics()
        self._code = _compiled(self.solution, SOLUTION_FILE)
        # Variables may take long to compute, so that is done once.
        again = text_of(self.reference.closure(self.homework.callables, known=settings.variables))
        self._definitions = _compiled(again, "the reference")

    @cached_property
    def _solved(self) -> Namespace:
        namespace: Namespace = {"__name__": "__main__"}
        with running_course_code(self.course), redirect_stdout(io.StringIO()):
            exec(self._code, namespace)
        close_figures()
        return namespace

    def value_of(self, variable: str) -> Any:
        return wire.copy(self._solved[variable])

    def namespace(self, entry: Entry | None = None) -> Namespace:
        """The solution's answers, with one of them replaced by a catalogue entry."""
        namespace = dict(self._solved)
        with running_course_code(self.course):
            exec(self._definitions, namespace)
            if entry:
                namespace[entry.function] = self._in_place(entry, namespace[entry.function])
        return namespace

    def answers(self, entry: Entry | None = None) -> LocalAnswers:
        answers = LocalAnswers(self.namespace(entry), self.homework)
        cells = {SOLUTION_FILE: self.solution}
        for module in (
            m for m in self._catalogue if any(value is entry for value in vars(m).values() if entry)
        ):
            assert entry and module.__file__
            cells[module.__file__] = (
                f"{as_text(Path(module.__file__).read_bytes())}\n{entry.function} = {entry.name}"
            )
        answers.code, answers.folder = lambda: Code(cells), self.course
        return answers

    def _in_place(self, entry: Entry, original: Any) -> Any:
        kind = self.homework.signatures[entry.function].kind
        if kind != "function":
            return entry.answer if kind == "class" else entry.answer()
        signature = signature_of(original)

        def with_defaults(*args: Any, **kwargs: Any) -> Any:
            arguments = signature.bind(*args, **kwargs)
            arguments.apply_defaults()
            return entry.answer(*arguments.args, **arguments.kwargs)

        return with_defaults

    def _packages(self) -> list[str]:
        """What Gradescope needs: for the engine, for answers, and for checks that use pytest's helpers."""
        fixtures = [self.course / name for name in (*self.settings.files, *self.settings.hidden_files)]
        code = [
            *self.suites.values(),
            *(as_text(path.read_bytes()) for path in fixtures if path.suffix == ".py"),
        ]
        return [
            *ENGINE_PACKAGES,
            *self.settings.packages,
            *["pytest"] * any("pytest" in text for text in code),
        ]

    def _modules(self, folder: str) -> list[Path]:
        return [self.course / folder / f"{module}.py" for module in self.settings.reference]

    def _homework(self) -> Homework:
        settings = self.settings
        return Homework(
            name=self.name,
            title=settings.title,
            questions=settings.questions,
            handout=tuple(cell.blank for cell in self.handout.cells),
            limits=settings.limits,
            policy=settings.policy,
            hidden_results=settings.hidden_results,
            parameters=settings.parameters,
            files=settings.files,
            signatures={
                name: self.reference.signature(name) for name in (*settings.given, *settings.answers)
            },
            public_share=settings.public_share,
            mistake_share=settings.mistake_share,
            packages=settings.packages,
            others=self._other_homeworks(),
        )

    def _other_homeworks(self) -> dict[str, tuple[str, ...]]:
        others = {}
        for path in sorted(set(self._file.path.parent.glob("[!.]*.yaml")) - {self._file.path}):
            with suppress(UsageError):  # a draft, whose errors are for its own build
                others[path.stem] = SettingsFile(path).settings.answers
        return others

    def _entries(self, values: list[Any]) -> list[Entry]:
        entries = [value for value in values if isinstance(value, Entry)]
        for entry in entries:
            if entry.function not in self.reference.definitions:
                advice = suggestion(entry.function, self.reference.definitions)
                raise UsageError(
                    f"{entry.name} in the catalogue replaces {entry.function}, which is unknown. {advice}"
                )
        return [entry for entry in entries if entry.function in self.homework.answers]

    def _check_files(self) -> None:
        modules = [path.stem for path in (self.course / "reference").glob("[!_]*.py")]
        for index, module in enumerate(self.settings.reference):
            if module not in modules:
                problem = f"there is no reference/{module}.py. {suggestion(module, modules)}"
                raise self._file.error(f"$.reference[{index}]", problem)
        found = (path for path in (self.course / "fixtures").rglob("*") if "__pycache__" not in path.parts)
        fixtures = [path.relative_to(self.course).as_posix() for path in found if path.is_file()]
        for key in ("files", "hidden_files"):
            for index, name in enumerate(getattr(self.settings, key)):
                if name not in fixtures:
                    problem = f"{name} is not a file under fixtures/. {suggestion(name, fixtures)}"
                    raise self._file.error(f"$.{key}[{index}]", problem)
                if key == "hidden_files" and name in self.settings.files:
                    raise self._file.error(
                        f"$.{key}[{index}]", f"{name} is in files too, which students get."
                    )

    def _check_answers(self) -> None:
        reference = self.reference
        kinds: dict[str, Collection[str]] = {
            "functions": reference.functions,
            "classes": reference.classes,
            "variables": reference.variables,
        }
        questions = enumerate(self.settings.questions)
        for (index, question), (key, known) in product(questions, kinds.items()):
            for name in getattr(question, key):
                place = f"$.questions[{index}].{key}"
                if hasattr(Student, name) or name == "parameters":
                    raise self._file.error(
                        place, f"student.{name} is the fixture's own. Choose another name."
                    )
                if name not in known:
                    other = next((other for other, names in kinds.items() if name in names), None)
                    advice = f"List it under {other}." if other else suggestion(name, known)
                    kind = key.removesuffix("s").replace("classe", "class")
                    raise self._file.error(place, f"the reference modules define no {kind} {name}. {advice}")
        for name in set(self.settings.given) - reference.definitions.keys():
            advice = suggestion(name, reference.definitions)
            raise self._file.error("$.given", f"the reference modules do not define {name}. {advice}")

    def _check_suites(self) -> None:
        for hidden in sorted({check.hidden for check in self.checks}):
            if re.search(r"(?m)^\s*(from|import) reference\b", self.suites[hidden]):
                suite = suite_file(self.course, self.homework, hidden)
                raise UsageError(
                    f"{suite} imports the reference. Use student.expect(value) to compare with it."
                )
        checked = {check.question.id for check in self.checks}
        for index, question in enumerate(self.settings.questions):
            if question.answers and question.id not in checked:
                path = suite_file(Path(), self.homework, hidden=False)
                problem = f"{question.id} has no check. Add `def test_{question.id}_...(student)` to {path}."
                raise self._file.error(f"$.questions[{index}]", problem)

    def _check_rubrics(self) -> None:
        """A dropped question may keep its rubric, as it keeps its text. Any other id is misspelt."""
        handout, ids = self._file.path.with_suffix(".md"), [q.id for q in self.settings.questions]
        headed = re.findall(r"(?m)^### +(\w+)", as_text(handout.read_bytes()) if handout.exists() else "")
        for question in self.settings.rubrics.keys() - {*ids, *headed}:
            problem = f"there is no question {question}. {suggestion(question, ids)}"
            raise self._file.error(f"$.rubrics.{question}", problem)

    def _check_parameters(self) -> None:
        """A misspelt parameter would otherwise change nothing, silently."""
        handout = self._file.path.with_suffix(".md")
        text = "".join([as_text(handout.read_bytes()) if handout.exists() else "", *self.suites.values()])
        used = set(re.findall(r"""(?:\{\{ *|parameters\[["'])(\w+)""", text))
        for signature in self.homework.signatures.values():
            used.update(signature.arguments, *signature.methods.values())
        for name in self.settings.parameters.keys() - used:
            raise self._file.error(f"$.parameters.{name}", f"nothing uses {name}. {suggestion(name, used)}")
