"""A built homework, as every part of the harness sees it. The build stores it as homework.json."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from autograder.errors import UsageError

FORMAT = 2
FILE_NAME = "homework.json"
SUPPORT = "support"  # the folder of an otter assignment's own files
MB = 1024 * 1024

Seconds = Annotated[float, Meta(gt=0, le=86_400)]
Count = Annotated[int, Meta(gt=0)]
Share = Annotated[float, Meta(ge=0, le=1)]
Visibility = Literal["after_published", "after_due_date", "hidden", "visible"]
CellRole = Literal["text", "given", "stub", "check", "answer", "figure"]


class Limits(Struct, frozen=True, forbid_unknown_fields=True):
    """The defaults fit Gradescope's 768 MB, half a CPU and 10 minutes."""

    call_seconds: Seconds = 10
    large_call_seconds: Seconds = 240
    statement_seconds: Seconds = 5
    loading_seconds: Seconds = 25
    run_seconds: Seconds = 540
    memory_mb: Annotated[int, Meta(ge=64)] = 600
    processes: Annotated[int, Meta(ge=2)] = 32
    disk_mb: Count = 200
    result_mb: Count = 16
    output_characters: Count = 1000
    upload_mb: Count = 100
    upload_files: Count = 1000
    code_kb: Count = 1000


class LatePenalty(Struct, frozen=True, forbid_unknown_fields=True):
    percent_per_day: Annotated[float, Meta(gt=0, le=100)]
    grace_minutes: Annotated[float, Meta(ge=0)] = 0


class Policy(Struct, frozen=True, forbid_unknown_fields=True):
    late_penalty: LatePenalty | None = None
    submissions_per_day: Count | None = None


class Question(Struct, frozen=True, forbid_unknown_fields=True):
    id: Annotated[str, Meta(min_length=1)]
    title: str
    points: Annotated[float, Meta(ge=0, le=10_000)] = 0
    functions: tuple[str, ...] = ()
    optional: bool = False
    call_seconds: Seconds | None = None
    written_points: Annotated[float, Meta(ge=0, le=10_000)] = 0  # that a person gives, on top of `points`
    classes: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()
    file: Annotated[str, Meta(pattern=r"^[A-Za-z_]\w*\.py$")] | None = None  # in place of the notebook
    all_or_nothing: bool = False
    public_share: Share | None = None

    @property
    def heading(self) -> str:
        return self.id if self.title in ("", self.id) else f"{self.id}. {self.title}"

    @property
    def answers(self) -> tuple[str, ...]:
        """The names that it asks for. Each may rest on those before it."""
        return (*self.classes, *self.functions, *self.variables)


class RubricItem(Struct, frozen=True, forbid_unknown_fields=True):
    """A fault of a written answer, and what it costs. Not part of Homework, which students get."""

    points: Annotated[float, Meta(ge=-10_000, le=10_000)]
    text: Annotated[str, Meta(min_length=1)]


class HandoutCell(Struct, frozen=True):
    """A cell of the blank notebook. `answer` (Markdown) and `figure` (code) are the student's to fill."""

    id: str
    role: CellRole
    source: str
    question: str | None = None


class Signature(Struct, frozen=True):
    """What an answer is, and what messages call its arguments and the values that it returns together."""

    arguments: tuple[str, ...] = ()
    returns: tuple[str, ...] = ()
    kind: Literal["function", "class", "variable", "fixed answer"] = "function"  # the last is typed in
    methods: dict[str, tuple[str, ...]] = {}  # with their arguments
    gives_objects: bool = False  # then no stand-in can take its place, unless it is a class

    @property
    def is_variable(self) -> bool:
        return self.kind in ("variable", "fixed answer")


class OtterConfig(Struct, frozen=True):
    """The keys of otter_config.json that bear on the results, with otter's defaults."""

    assignment_name: str | None = None
    seed: Annotated[int, Meta(ge=0, lt=2**32)] | None = None
    seed_variable: str | None = None
    points_possible: Annotated[float, Meta(ge=0)] | None = None
    score_threshold: float | None = None
    show_hidden: bool = False
    show_all_public: bool = False
    force_public_test_summary: bool = True
    show_stdout: bool = False


class Homework(Struct, frozen=True, dict=True):
    name: str
    title: str
    questions: tuple[Question, ...]
    handout: tuple[HandoutCell, ...] = ()
    limits: Limits = Limits()
    policy: Policy = Policy()
    hidden_results: Visibility = "after_published"
    parameters: dict[str, int | float] = {}
    files: tuple[str, ...] = ()
    signatures: dict[str, Signature] = {}  # of every name that checks may use, graded or given
    hidden_checks: dict[str, int] = {}  # how many, by question
    public_share: float = 0.25
    mistake_share: float = 0  # of an answer's points, that a mistake of the catalogue keeps
    packages: tuple[str, ...] = ()  # that answers may use
    modules: tuple[str, ...] = ()  # all that Gradescope can import beside the standard library
    # The course's other homeworks and their answers' names, to recognise one handed in by mistake.
    others: dict[str, tuple[str, ...]] = {}
    otter: OtterConfig | None = None  # for one whose checks are otter's test files
    remarks: tuple[str, ...] = ()  # for the instructor, before grading starts
    format: int = FORMAT

    @property
    def importable(self) -> tuple[str, ...] | None:
        """None for any module: otter's own zip does not say what its packages provide."""
        return None if self.otter and not self.modules else self.modules

    @property
    def module(self) -> str:
        return self.name.replace("-", "_")

    @property
    def functions(self) -> list[str]:
        """The graded functions, in the handout's order."""
        return [name for question in self.questions for name in question.functions]

    @cached_property
    def answers(self) -> list[str]:
        """Every graded name, in the handout's order."""
        return [name for question in self.questions for name in question.answers]

    @property
    def callables(self) -> list[str]:
        """The functions and classes that checks may use, graded or given."""
        return [name for name, signature in self.signatures.items() if not signature.is_variable]

    @property
    def methods(self) -> dict[str, list[str]]:
        """Of each class."""
        return {name: [*known.methods] for name, known in self.signatures.items() if known.kind == "class"}

    @cached_property
    def variables(self) -> dict[str, str]:
        """Each with the id of its question."""
        return {name: question.id for question in self.questions for name in question.variables}

    @property
    def required_points(self) -> float:
        points = sum(question.points for question in self.questions if not question.optional)
        return self.otter.points_possible if self.otter and self.otter.points_possible is not None else points

    @property
    def extra_points(self) -> float:
        return sum(question.points for question in self.questions if question.optional)

    def total(self, earned: float) -> float:
        """The score for these points of the checks: otter may scale it, or make it pass or fail."""
        if self.otter and (self.otter.points_possible, self.otter.score_threshold) != (None, None):
            possible = sum(question.points for question in self.questions)
            share = round(earned / possible, 6) if possible else 0
            if self.otter.score_threshold is not None:
                share = share >= round(self.otter.score_threshold, 6)
            earned = share * self.required_points
        return round(earned, 4)


class _Header(Struct):
    format: int


def handout_files(folder: Path, homework: Homework) -> dict[str, Path]:
    """What a student's code finds beside the notebook."""
    if homework.otter:
        return {name: folder / SUPPORT / name for name in homework.files}
    return {name: folder / name for name in (FILE_NAME, *homework.files)}


def load_homework(folder: Path) -> Homework:
    return parse_homework((folder / FILE_NAME).read_bytes())


def parse_homework(stored: bytes) -> Homework:
    if msgspec.json.decode(stored, type=_Header).format > FORMAT:
        raise UsageError("This homework was built by a newer autograder. Upgrade this one to open it.")
    homework = msgspec.json.decode(stored, type=Homework)
    return _from_format_1(homework) if homework.format == 1 else homework


def _from_format_1(homework: Homework) -> Homework:
    """It names its packages only in the handout's instructions."""
    listed = re.search(r"and these packages: (.*)\.\n", "\n".join(cell.source for cell in homework.handout))
    packages = tuple(filter(None, listed[1].split(", "))) if listed else ()
    return msgspec.structs.replace(homework, packages=packages)
