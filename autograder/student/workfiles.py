"""Find the student's work in their own folder: the notebook, and the files that its code names."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from autograder.errors import Refusal
from autograder.homework import FILE_NAME, MB, Homework
from autograder.read.notebook import is_notebook, read_code
from autograder.read.submission import IMPORT, choose, files_run
from autograder.read.upload import is_clutter

QUOTED = re.compile(r"""(?<=["'])[^"'\n]{1,500}(?=["'])""")
MAGIC_ARGUMENT = re.compile(r"(?m)^[ \t]*%?(?:cd|run) +(?:-\w+ +)*(\S+)")
HANDOUT_FILES = (FILE_NAME, "requirements.txt", "fixtures/__init__.py")
HANDOUT_FOLDERS = ("autograder", "tests")
MAX_DEPTH = 8


class LinkedFiles:
    """The files that a notebook's text links to. Only those that an upload can hold are found."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self.names: set[str] = set()

    def find(self, name: str) -> Path | None:
        name = posixpath.normpath(name)
        is_code = is_notebook(Path(name)) or name.lower().endswith((".py", ".zip"))
        if _is_outside(name) or is_code:  # other code would compete with the notebook for being graded
            return None
        try:
            path = (self._folder / name).resolve()
            if not (path.is_relative_to(self._folder) and path.is_file()):
                return None
        except (OSError, ValueError, RuntimeError):  # no file could have that name
            return None
        self.names.add(name)
        return path


def _is_outside(name: str) -> bool:
    """Of what an upload can hold."""
    return bool(re.match(r"/|\.\./|\w:", name)) or is_clutter(name)


def find_notebook(folder: Path, homework: Homework) -> Path:
    """The handout's own notebook if it has answers in it, else the one file that has."""
    own = f"{homework.name}.ipynb"
    names = [path.name for path in folder.iterdir() if path.is_file() and not is_clutter(path.name)]
    if own in names and choose(folder, [own], homework).attempted:
        return folder / own
    problem = f"{own} is not in this folder."
    if code := [name for name in names if name.lower().endswith((".ipynb", ".py"))]:
        try:
            return choose(folder, code, homework).path
        except Refusal as refusal:
            problem = str(refusal)
    raise Refusal(f"{problem}\nTo check another file, run: pytest --notebook=FILE")


def files_beside(path: Path, homework: Homework) -> list[str]:
    return files_used(read_code(path, homework.limits.code_kb).values(), path, homework)


def files_used(cells: Iterable[str], path: Path, homework: Homework) -> list[str]:
    """Modules that the code imports, and data files that it names, relative to the folder of `path`."""
    folder, found, code = path.parent, set[Path](), "\n".join(cells)
    theirs = {path, *(folder / name for name in (*HANDOUT_FILES, *homework.files))}
    while True:
        modules = {word for line in IMPORT.findall(code) for word in re.findall(r"\w+", line)}
        texts = [*QUOTED.findall(code), *MAGIC_ARGUMENT.findall(code)]
        names = {part for text in texts for part in re.split(r"[/\\]", text)}
        runs = [folder / name for name in files_run(code) if not _is_outside(name)]
        new = {*_named(folder, modules, names), *filter(Path.is_file, runs)} - found - theirs
        if not new:
            return sorted(file.relative_to(folder).as_posix() for file in found)
        found |= new
        for file in (file for file in sorted(new) if file.suffix in (".py", ".ipynb")):
            code = "\n".join([code, *read_code(file, homework.limits.code_kb).values()])


def _named(folder: Path, modules: set[str], names: set[str], depth: int = 0) -> Iterator[Path]:
    """Every part of a file's path must be in the code, however it is put together there."""
    is_package = depth > 0 and folder.name in modules
    for entry in folder.iterdir():
        if is_clutter(entry.name) or (depth == 0 and entry.name in HANDOUT_FOLDERS):
            continue
        if entry.is_dir():
            if entry.name in modules | names and depth < MAX_DEPTH:
                yield from _named(entry, modules, names, depth + 1)
        elif entry.is_file() and entry.suffix not in (".ipynb", ".zip") and entry.stat().st_size < 10 * MB:
            is_module = entry.suffix == ".py" and (is_package or entry.stem in modules)
            if is_module or entry.name in names:
                yield entry
