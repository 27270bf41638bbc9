"""Change the reference in one small place at a time, and see whether the checks notice."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from tqdm import tqdm

from autograder.build.assignment import Assignment
from autograder.build.audit import Tally
from autograder.build.reference import Block, computing, names_in
from autograder.judge.dialogue import Dialogue
from autograder.judge.exam import Exam
from autograder.judge.running import run_check
from autograder.judge.student import Student
from autograder.sandbox.client import RemoteAnswers
from autograder.sandbox.launcher import Launcher, open_launcher

OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add,),
    ast.Mult: (ast.Div, ast.Add),
    ast.Div: (ast.Mult, ast.FloorDiv),
    ast.FloorDiv: (ast.Mult,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.Lt: (ast.LtE, ast.Gt),
    ast.LtE: (ast.Lt, ast.GtE),
    ast.Gt: (ast.GtE, ast.Lt),
    ast.GtE: (ast.Gt, ast.LtE),
    ast.Eq: (ast.NotEq,),
    ast.NotEq: (ast.Eq,),
    ast.In: (ast.NotIn,),
}
NAMES = {
    "argmax": "argmin",
    "exp": "exp2",
    "log": "log2",
    "max": "min",
    "mean": "sum",
    "sqrt": "abs",
    "standard_normal": "random",
    "sum": "mean",
}


class Mutant(NamedTuple):
    function: str
    line: str  # as changed
    source: str


def mutation_audit(assignment: Assignment, exam: Exam, tally: Tally) -> list[Mutant]:
    """Adds the counts to `tally`, and returns the survivors."""
    survivors = []
    with open_launcher() as launcher:
        for mutant, users in tqdm(list(_mutants(assignment)), "mutants", leave=False, disable=None):
            question = next(q.id for q in exam.homework.questions if users[0] in q.answers)
            killed = _is_killed(assignment, exam, launcher, mutant, users)
            tally[question].update({"mutants": 1, "killed": int(killed)})
            if not killed:
                survivors.append(mutant)
    return survivors


def _is_killed(
    assignment: Assignment, exam: Exam, launcher: Launcher, mutant: Mutant, users: list[str]
) -> bool:
    homework = exam.homework
    files = {name: assignment.course / name for name in homework.files}
    cells = {"solution.py": f"{assignment.solution}\n{mutant.source}"}
    # In a worker, since a mutant may loop forever.
    with RemoteAnswers(launcher, homework, cells, files) as answers:
        for check in exam.checks_of(*users):
            answers.begin_check("quick", fresh=False)
            dialogue = Dialogue(
                homework,
                lambda call, link: answers.call(call, {}, homework.limits.call_seconds, link),
                exam.script(check),
            )
            if run_check(check, Student(dialogue, answers.code)):
                return True
            answers.end_check(passed=True)
    return False


def _mutants(assignment: Assignment) -> Iterator[tuple[Mutant, list[str]]]:
    """Each with the graded functions whose checks must kill it: its own, or those that it is a helper of."""
    functions: dict[str, Block] = {**assignment.reference.functions, **assignment.reference.classes}
    graded = [name for name in assignment.homework.answers if name in functions]
    users: dict[str, list[str]] = {}
    for name in graded:
        pending = [name]
        while pending:
            current = pending.pop()
            if name not in users.setdefault(current, []):
                users[current].append(name)
                used = (used for node in computing(functions[current]) for used in names_in(node))
                pending += [used for used in used if used in functions and used not in graded]
    for name in users:
        original = ast.unparse(functions[name])
        for source in dict.fromkeys(_variants(original)):
            line = next(
                new for new, old in zip(source.split("\n"), original.split("\n"), strict=True) if new != old
            )
            yield Mutant(name, line.strip(), source), users[name]


def _variants(source: str) -> Iterator[str]:
    function = ast.parse(source).body[0]
    assert isinstance(function, Block)
    pending: list[ast.AST] = [*computing(function)]
    while pending:
        parent = pending.pop(0)
        for field, value in list(ast.iter_fields(parent)):
            children = value if isinstance(value, list) else [value]
            for index, child in enumerate(children):
                if not isinstance(child, ast.AST) or isinstance(child, ast.Raise):
                    continue
                pending.append(child)
                for changed in _changes(child):
                    replaced = [*children[:index], changed, *children[index + 1 :]]
                    setattr(parent, field, replaced if isinstance(value, list) else changed)
                    yield ast.unparse(function)
                setattr(parent, field, value)


def _changes(node: ast.AST) -> Iterator[ast.AST]:
    yield from (other() for other in OPERATORS.get(type(node), ()))
    match node:
        case ast.Constant(bool(value)):
            yield ast.Constant(not value)
        case ast.Constant(int(value) | float(value)):  # axes and indices too
            yield from (ast.Constant(value + 1), ast.Constant(value - 1))
        case ast.UnaryOp(ast.USub() | ast.Not(), operand) | ast.Attribute(operand, "T"):
            yield operand
        case ast.Attribute(owner, name) if name in NAMES:
            yield ast.Attribute(owner, NAMES[name], ast.Load())
        case ast.Tuple([first, second], ast.Load()) if ast.dump(first) != ast.dump(second):
            yield ast.Tuple([second, first], ast.Load())
