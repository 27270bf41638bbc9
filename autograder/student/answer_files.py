"""Answers that students write in .py files. A kernel would go on using what it first imported."""

import shutil
import sys
import traceback
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

from autograder.homework import Homework
from autograder.worker.calling import Namespace


def bring_files(homework: Homework, handout: Path, folder: Path) -> None:
    """Where the handout lies elsewhere, as on Colab: the files to fill in, and those that its cells name."""
    text = "\n".join(cell.source for cell in homework.handout)
    names = {*(question.file for question in homework.questions), *(n for n in homework.files if n in text)}
    for name in filter(None, names):
        if (handout / name).exists() and not (folder / name).exists():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(handout / name, folder / name)


def reload_files(homework: Homework, namespace: Namespace) -> list[str]:
    """Returns a note on each file that does not run."""
    homes = {name: q.file.removesuffix(".py") for q in homework.questions if q.file for name in q.answers}
    # What a cell of the notebook has defined since stays, as it does when that is graded.
    imported = [n for n, home in homes.items() if namespace.get(n) is getattr(sys.modules.get(home), n, None)]
    notes = [note for home in dict.fromkeys(homes.values()) if (note := _load(home))]
    for name in imported:
        namespace.pop(name, None)
        if hasattr(sys.modules.get(homes[name]), name):
            namespace[name] = getattr(sys.modules[homes[name]], name)
    return notes


def _load(name: str) -> str:
    """From the source: bytecode goes stale when a file is saved twice within a second."""
    spec = PathFinder.find_spec(name, ["", *sys.path])
    if not (spec and spec.origin):
        return f"{name}.py is not beside the notebook."
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = spec.origin
    try:
        with open(spec.origin, "rb") as file:
            exec(compile(file.read(), spec.origin, "exec"), vars(module))
    except Exception as error:
        frames = [
            frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == spec.origin
        ]
        line = frames[0].lineno if frames else getattr(error, "lineno", 1)
        return f"{name}.py stops at line {line}: {traceback.format_exception_only(error)[-1].strip()}"
    return ""
