"""Find the student's work in their own folder: the notebook, and the files that its code names."""

import posixpath
import re
from collections.abc import Iterable
from pathlib import Path

from autograder.errors import Refusal
from autograder.homework import MB, Homework
from autograder.read.notebook import is_notebook, read_code
from autograder.read.submission import IMPORT, choose, files_run
from autograder.read.upload import is_clutter

QUOTED_FILE = re.compile(r"""["']((?:[\w-][\w .-]{0,80}/){0,5}[\w-][\w .-]{0,80}\.\w{1,5})["']""")
HANDOUT_PACKAGES = ("autograder", "fixtures", "tests")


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
    try:
        return choose(folder, [n for n in names if n.lower().endswith((".ipynb", ".py"))], homework).path
    except Refusal as refusal:
        raise Refusal(f"{refusal}\nTo check another file, run: pytest --notebook FILE") from None


def files_beside(path: Path, homework: Homework) -> list[str]:
    return files_used(read_code(path, homework.limits.code_kb).values(), path, homework)


def files_used(cells: Iterable[str], path: Path, homework: Homework) -> list[str]:
    """Modules that the code imports, and data files that it names, relative to the folder of `path`."""
    folder, found, pending = path.parent, set[Path](), ["\n".join(cells)]
    while pending:
        code = pending.pop()
        modules = {word for line in IMPORT.findall(code) for word in re.findall(r"\w+", line)}
        named = [folder / name for name in QUOTED_FILE.findall(code)]
        for module in modules.difference(HANDOUT_PACKAGES):
            named += [folder / f"{module}.py", *(folder / module).glob("*.py")]
        runs = [folder / name for name in files_run(code) if not _is_outside(name)]
        for file in (*named, *runs):
            is_new = file.is_file() and file not in found and file != path
            if is_new and (
                file in runs or (file.suffix not in (".ipynb", ".zip") and file.stat().st_size < 10 * MB)
            ):
                found.add(file)
                if file.suffix in (".py", ".ipynb"):
                    pending += read_code(file, homework.limits.code_kb).values()
    return sorted(
        {file.relative_to(folder).as_posix() for file in found} - {"homework.json", *homework.files}
    )
