"""Find the notebook that the student is working in, and have it saved.

A kernel is not told of a rename, a copy or a save. So export puts a mark in its own output and asks for a
save: the file in which the mark turns up is the open notebook, and is up to date.
"""

import json
import re
import secrets
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from autograder.errors import Refusal
from autograder.homework import Homework
from autograder.read.answers import file_cells
from autograder.read.notebook import Cell, is_notebook, parse_cells
from autograder.read.submission import attempted_functions
from autograder.student import frontend

SAVE_SECONDS = 20
NAME_IT = 'Save the notebook, then name it: grader.export("NAME.ipynb")'

_ran_at: dict[str, float] = {}  # the code that this kernel has run, the latest last


class OpenNotebook(NamedTuple):
    path: Path
    content: bytes
    state: str  # follows its name in a sentence
    unsaved: list[str]  # functions that were run after it was saved, and that differ from it
    may_be_stale: bool = False  # it is open in an editor, which did not save it


def watch_cells() -> None:
    if shell := frontend.shell():
        shell.events.register("pre_run_cell", _note_run)


def _note_run(info: Any) -> None:
    _ran_at.pop(info.raw_cell, None)
    _ran_at[info.raw_cell] = time.time()


def open_notebook(homework: Homework, folder: Path, chosen: str | None) -> OpenNotebook:
    if "google.colab" in sys.modules and not (chosen and (folder / chosen).is_file()):
        from google.colab import _message  # Colab's notebook is no file, but its editor hands it over

        document = _message.blocking_request("get_ipynb", timeout_sec=120)["ipynb"]
        return OpenNotebook(
            folder / f"{homework.name}.ipynb", json.dumps(document).encode(), "as it stands now", []
        )
    hint = chosen or getattr(frontend.shell(), "user_ns", {}).get("__vsc_ipynb_file__")
    if chosen and not (is_notebook(folder / chosen) and (folder / chosen).is_file()):
        raise Refusal(f"There is no notebook {chosen} in {folder}.")
    saved = _wait_for_save({folder, (folder / hint).parent} if hint else {folder})
    if saved and (not chosen or saved.path.samefile(folder / chosen)):
        return saved
    path = folder / hint if hint and (folder / hint).is_file() else _only_candidate(homework, folder)
    content = path.read_bytes()
    unsaved = [] if saved else _unsaved(path, parse_cells(content, path.name))
    return OpenNotebook(path, content, "as it was last saved", unsaved, frontend.is_attended() and not saved)


def _wait_for_save(folders: set[Path]) -> OpenNotebook | None:
    if not frontend.is_attended() or "google.colab" in sys.modules:
        return None
    mark, end, seen = secrets.token_hex(8), time.monotonic() + SAVE_SECONDS, _versions(folders)
    with frontend.saving(mark):
        while time.monotonic() < end:
            time.sleep(0.1)
            for path, *_ in (versions := _versions(folders)) - seen:
                with suppress(OSError, Refusal):  # it is still being written
                    if mark.encode() in (content := path.read_bytes()) and parse_cells(content, path.name):
                        return OpenNotebook(path, content, "saved just now", [])
            seen = versions
    return None


def _versions(folders: set[Path]) -> set[tuple[Path, int, int]]:
    versions = set()
    for path in (path for folder in folders for path in _notebooks(folder)):
        with suppress(OSError):
            versions.add((path, path.stat().st_mtime_ns, path.stat().st_size))
    return versions


def _notebooks(folder: Path) -> list[Path]:
    return sorted(p for p in folder.glob("[!.]*") if is_notebook(p) and p.is_file())


def _only_candidate(homework: Homework, folder: Path) -> Path:
    """An untouched handout beside the student's own notebook is no rival, but a backup is."""
    candidates = [path for path in _notebooks(folder) if b"Grader(" in path.read_bytes()]
    if not candidates:
        raise Refusal(f"There is no notebook of this homework in {folder}. {NAME_IT}")
    if len(candidates) == 1:
        return candidates[0]
    with suppress(Refusal):  # one is damaged, and may be the open one
        cells = {path: parse_cells(path.read_bytes(), path.name) for path in candidates}
        if len(worked := [path for path in cells if _has_work(cells[path], homework)]) == 1:
            own = {cell.text() for cell in cells.pop(worked[0])}
            own -= {cell.text() for blank in cells.values() for cell in blank}
            if own & _ran_at.keys() or not _ran_at:
                return worked[0]
    names = [path.name for path in candidates]
    raise Refusal(f"Which notebook is this one: {' or '.join(names)}? {NAME_IT}")


def _has_work(cells: list[Cell], homework: Homework) -> bool:
    attempted = attempted_functions([cell.text() for cell in cells if cell.cell_type == "code"], homework)
    has_prose = any(entry.kind in ("markdown", "typed") for entry in file_cells(cells, homework))
    return has_prose or not attempted.isdisjoint(homework.answers)


def not_as_run(cells: list[str]) -> dict[str, float]:
    """The functions whose latest run is of code that `cells` lack, each with the time of that run."""
    saved = "".join("".join(cells).split())
    last_run = {name: code for code in _ran_at for name in re.findall(r"(?m)^def +(\w+)", code)}
    return {name: _ran_at[code] for name, code in last_run.items() if "".join(code.split()) not in saved}


def _unsaved(path: Path, cells: list[Cell]) -> list[str]:
    """A cell that was edited after its last run differs too, but was saved later."""
    runs = not_as_run([cell.text() for cell in cells])
    return [name for name, ran_at in runs.items() if ran_at > path.stat().st_mtime]
