"""Decide which file of an upload is the homework. This reads code as text, and never parses it."""

import posixpath
import re
from pathlib import Path, PurePosixPath

from msgspec import Struct

from autograder.errors import Refusal
from autograder.homework import Homework
from autograder.read.notebook import is_notebook, parse_cells, read_code

SHOWN_NAMES = 8
# A line that starts in column 0, with the indented lines and closing brackets below it.
BLOCK = re.compile(r"^\S.*(?:\n(?:[ \t)\]}].*)?$)*", re.MULTILINE)
NOT_CODE = re.compile(r'""".*?(?:"""|\Z)|\'\'\'.*?(?:\'\'\'|\Z)|#[^\n]*', re.DOTALL)
DEFINITION = re.compile(r"(?:def|class) +(\w+)|(\w+) *(?::[^=\n]{0,200})?=(?!=)")
STUB_BODY = re.compile(r"(?:pass|\.\.\.|return|return None|raise NotImplementedError.*|def .*:|@\w+)")
NUMBER_ASSIGNED = re.compile(r"\w+ *= *[-+.\d][-+.\de]*\s*")
DOCUMENT = re.compile(r"\.(pdf|docx?|odt|pages|rtf|tex|html?|png|jpe?g|heic|webp|tiff?|zip)$", re.IGNORECASE)
IMPORT = re.compile(r"^[ \t]*(?:lazy +)?(?:import|from|%run) +([\w./, ]+)", re.MULTILINE)
RUN = re.compile(r"""^[ \t]*%run +(?:-\w+ +)*(?:"([^"\n]+)"|'([^'\n]+)'|(\S+))""", re.MULTILINE)


class OtherHomework(Refusal):
    """The upload answers another homework of the course."""


class Submission(Struct):
    name: str
    path: Path
    cells: dict[str, str]  # code, by the name that messages give the cell
    files: dict[str, Path]  # what else the code may import or open, relative to it
    notes: list[str]
    attempted: bool  # whether any graded function is more than a stub
    uploaded: dict[str, Path]  # every file, by its name in the upload
    notebooks: list[str]  # those that could be read, and may hold written answers; the graded one first
    unread: list[str]  # files that may hold written answers too, but cannot be shown
    doubts: list[str] = []  # those of the notes that mean that the wrong file may have been chosen


class _Candidate:
    def __init__(self, name: str, code: dict[int, str], homework: Homework) -> None:
        self.name, self.code = name, code
        self.text = NOT_CODE.sub("", "\n".join(code.values()))
        self.imports = set(re.findall(r"\w+", " ".join(IMPORT.findall(self.text))))
        self.runs = {posixpath.join(posixpath.dirname(name), run) for run in files_run(self.text)}
        self.blocks: dict[str, str] = {}  # the last definition of each name
        for block in BLOCK.findall(self.text):
            if defined := DEFINITION.match(block):
                is_result = defined[2] and self.blocks.get(defined[2], "").startswith("def")
                if not is_result:
                    self.blocks[defined[1] or defined[2]] = block
        self.functions = set(re.findall(r"\bdef +(\w+)", self.text))
        for name in homework.variables:  # which may be set beside another, or inside a loop
            setting = re.findall(rf"(?m)^(?=[\w \t,()]*=(?!=))(?:[^=\n]*[ \t,(])?{name}\b.*", self.text)
            if setting and _is_stub(self.blocks.get(name, f"{name} = ...")):
                self.blocks[name] = setting[-1]
        self.parts: dict[str, list[str]] = {}  # other files that hold answers, each with their names
        self.attempted = {n for n in homework.answers if n in self.blocks and not _is_stub(self.blocks[n])}
        self.answers = self._answers()

    def is_scratch_beside(self, other: "_Candidate") -> bool:
        """It tries out a few of the other's answers, or only gives a number the name of one."""
        tried = {name for name in self.attempted if not NUMBER_ASSIGNED.fullmatch(self.blocks.get(name, ""))}
        has_code = any(block.startswith(("def", "class")) for block in other.answers)
        return tried <= other.attempted and 3 * len(tried if has_code else self.attempted) < len(
            other.attempted
        )

    def _answers(self) -> set[str]:
        """The attempted functions, and the definitions that they mention, spacing aside."""
        pending = sorted(self.attempted)
        found: dict[str, str] = {}
        while pending:
            name = pending.pop()
            if name not in found and not _is_stub(self.blocks[name]):
                found[name] = "".join(self.blocks[name].split())
                if len(found) <= 100:
                    pending += self.blocks.keys() & re.findall(r"\w+", self.blocks[name])
        return set(found.values())


def _is_stub(block: str) -> bool:
    if not block.startswith(("def", "class")):
        return bool(re.fullmatch(r"\w+ *= *(\.\.\.|None)\s*", block))
    if "def " not in block:
        return False  # a class without methods is whole as it is
    body = re.split(r":[ \t]*\n", block, maxsplit=1)[-1]
    lines = [line.strip() for line in body.split("\n") if line.strip()]
    return all(STUB_BODY.fullmatch(line) for line in lines)


def files_run(code: str) -> set[str]:
    return {posixpath.normpath("".join(spellings)) for spellings in RUN.findall(code)}


def attempted_functions(cells: list[str], homework: Homework) -> set[str]:
    candidate = _Candidate("", dict(enumerate(cells)), homework)
    written = {name for name, block in candidate.blocks.items() if not _is_stub(block)}
    return written | (candidate.imports - candidate.blocks.keys())


def choose(folder: Path, names: list[str], homework: Homework) -> Submission:
    expected = f"Expected: your notebook {homework.name}.ipynb, or a .py file with the same functions."
    candidates, unreadable = _read_candidates(folder, names, homework)
    _join_parts(candidates)
    solved = _solved(candidates)
    if unreadable and not solved:
        raise Refusal(" ".join([*unreadable[:SHOWN_NAMES], expected]))
    if not candidates:
        listing = ", ".join(names[:SHOWN_NAMES]) + (", ..." if len(names) > SHOWN_NAMES else "")
        raise Refusal(
            f"The upload has no notebook or Python file. It holds {listing or 'nothing'}. {expected}"
        )
    scratch = [one for one in solved if any(map(one.is_scratch_beside, solved[: 10 * SHOWN_NAMES]))]
    solved = [candidate for candidate in solved if candidate not in scratch] or solved
    # A copy that holds only some of the same answers is an earlier state of the same work.
    best = _fullest(solved or candidates, folder, homework)
    if rivals := [other.name for other in solved if not other.answers <= best.answers]:
        raise Refusal(
            f"{best.name} and {' and '.join(rivals[:SHOWN_NAMES])} hold different answers, so it is "
            "not clear which to grade. Hand in only the one that should count."
        )
    _refuse_other_homework(best, homework)
    home = PurePosixPath(best.name).parent
    run = {name for candidate in candidates for name in candidate.runs}
    files = {
        PurePosixPath(name).relative_to(home).as_posix(): folder / name
        for name in names
        if PurePosixPath(name).is_relative_to(home)
        and (name in run or not name.lower().endswith((".ipynb", ".pdf")))
    }
    script = PurePosixPath(best.name).name
    cells = {f"the import of {part}.py": _import_of(part, own) for part, own in best.parts.items()}
    cells |= {f"cell {number}" if number else script: code for number, code in best.code.items()}
    doubts = unreadable[:SHOWN_NAMES]
    if differing := [other.name for other in scratch if not other.answers <= best.answers][:SHOWN_NAMES]:
        doubts.append(f"Not graded, since they hold far fewer answers than it: {', '.join(differing)}.")
    notes = [*doubts, *(f"Read {', '.join(own)} from {part}.py." for part, own in best.parts.items())]
    if copies := [other.name for other in solved if other is not best][:SHOWN_NAMES]:
        notes.append(f"Not graded, since they add no answer to it: {', '.join(copies)}.")
    read = [best, *(other for other in candidates if other is not best)]
    notebooks = [other.name for other in read if is_notebook(Path(other.name))]
    unread = [n for n in names if (is_notebook(Path(n)) or DOCUMENT.search(n)) and n not in notebooks]
    # What export made of a notebook adds nothing to it. A script may hold text, but has no cells to file.
    unread = [n for n in unread if f"{homework.name}-answers" not in n] if notebooks else [best.name, *unread]
    uploaded = {name: folder / name for name in names}
    return Submission(
        best.name,
        folder / best.name,
        cells,
        files,
        notes,
        bool(best.answers),
        uploaded,
        notebooks,
        unread,
        doubts,
    )


def _fullest(candidates: list[_Candidate], folder: Path, homework: Homework) -> _Candidate:
    """The one with the most answers in code and, among equals, the most writing."""

    def code(c: _Candidate) -> tuple[int, int, bool]:
        return len(c.answers), len(c.functions & {*homework.functions}), is_notebook(Path(c.name))

    most = max(map(code, candidates))
    equals = [candidate for candidate in candidates if code(candidate) == most]
    return max(equals, key=lambda c: _writing(folder / c.name, homework)) if equals[1:] else equals[0]


def _writing(path: Path, homework: Homework) -> int:
    from autograder.read.answers import file_cells  # here, since grading one file should not wait for it

    try:
        entries = file_cells(parse_cells(path.read_bytes(), path.name), homework)
        return sum(len(entry.text) for entry in entries if entry.kind in ("markdown", "typed"))
    except Refusal:  # a script
        return 0


def _read_candidates(
    folder: Path, names: list[str], homework: Homework
) -> tuple[list[_Candidate], list[str]]:
    candidates, unreadable = [], []
    room = 10 * homework.limits.code_kb * 1024
    for name in sorted(names, key=len):
        is_code = is_notebook(Path(name)) or name.lower().endswith(".py")
        if name.lower().endswith(".zip"):
            unreadable.append(f"{name} could not be unpacked. It may be cut off, or have a password.")
        elif is_code and not is_handout_file(name, homework):
            try:
                code = read_code(folder / name, homework.limits.code_kb)
            except Refusal as refusal:
                unreadable.append(str(refusal))
                continue
            room -= sum(map(len, code.values()))
            if room < 0:
                raise Refusal(
                    f"The upload holds more code than the limit of {10 * homework.limits.code_kb:,} KB."
                )
            candidates.append(_Candidate(name, code, homework))
    return candidates, unreadable


def is_handout_file(name: str, homework: Homework) -> bool:
    """Students often zip their whole folder, with the checks and the harness in it."""
    ours = r"(^|/)(conftest\.py$|tests/public/|autograder/(\w+/\w+|__init__|errors|homework)\.py$)"
    return bool(re.search(ours, name)) or name.endswith(homework.files)


def _join_parts(candidates: list[_Candidate]) -> None:
    """Scripts of one folder that answer different questions are one piece of work."""
    solved = [candidate for candidate in candidates if candidate.attempted][: 10 * SHOWN_NAMES]
    for host in solved:
        home = posixpath.dirname(host.name)
        beside = (c for c in solved if c is not host and posixpath.dirname(c.name) == home)
        parts = [c for c in beside if c.name.endswith(".py") and c.attempted.isdisjoint(host.blocks)]
        if sum(len(part.attempted) for part in parts) == len({n for part in parts for n in part.attempted}):
            host.parts = {Path(part.name).stem: sorted(part.attempted) for part in parts}
            host.imports |= host.parts.keys()


def _import_of(module: str, names: list[str]) -> str:
    if module.isidentifier():
        return f"from {module} import {', '.join(names)}"
    return "\n".join(f"{name} = __import__({module!r}).{name}" for name in names)


def _solved(candidates: list[_Candidate]) -> list[_Candidate]:
    """What another file imports or runs is a helper: its answers count as that file's."""
    helpers = []
    for helper in (c for c in candidates if c.answers):
        module = None if is_notebook(Path(helper.name)) else Path(helper.name).stem
        for importer in candidates:
            if (
                importer is not helper
                and importer not in helpers
                and (module in importer.imports or helper.name in importer.runs)
            ):
                importer.answers |= helper.answers
                importer.attempted |= helper.attempted
                helpers.append(helper)
    return [candidate for candidate in candidates if candidate.answers and candidate not in helpers]


def _refuse_other_homework(candidate: _Candidate, homework: Homework) -> None:
    defined = {*candidate.functions, *candidate.blocks}
    own = defined.intersection(homework.answers)
    for other, functions in homework.others.items():
        if own.issubset(functions) and len(defined.intersection(functions)) > len(own):
            raise OtherHomework(
                f"{candidate.name} is the {other} homework, but this is the autograder for {homework.name}. "
                f"Hand in {homework.name}.ipynb here."
            )
