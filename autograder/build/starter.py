"""Make a course folder to edit: with the homeworks that come with the harness, or with an empty one."""

import re
import shutil
from pathlib import Path

from autograder.build.templates import template
from autograder.errors import UsageError
from autograder.sandbox.launcher import PACKAGE

FOLDERS = ("assignment", "reference", "fixtures", "tests/public", "tests/hidden")
PYTEST_SETTINGS = "[pytest]\naddopts = -p autograder.build.plugin\n"


def new_course(folder: Path) -> None:
    _require_empty(folder)
    installed = PACKAGE / "starter-course"
    starter = installed if installed.exists() else PACKAGE.parent
    for name in FOLDERS:
        shutil.copytree(starter / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    _write_course_files(folder)


def new_homework(folder: Path, name: str) -> list[str]:
    """In a course folder, which is made if need be. Returns the files to edit."""
    if not re.fullmatch(r"[A-Za-z][\w-]*", name, re.ASCII):
        raise UsageError(
            f"Name the homework with letters, digits, - and _, starting with a letter: not {name!r}."
        )
    module = name.replace("-", "_")
    texts = {
        f"assignment/{name}.yaml": template("new_settings.yaml", title=name, module=module),
        f"assignment/{name}.md": template("new_handout.md"),
        f"reference/{module}.py": template("new_reference.txt"),
        f"reference/catalogue/{module}.py": template("new_catalogue.txt"),
        f"tests/public/test_{module}.py": template("new_checks.txt", case="positive", number=3),
        f"tests/hidden/test_{module}.py": template("new_checks.txt", case="negative", number=-1.5),
    }
    for taken in (folder / file for file in texts if (folder / file).exists()):
        raise UsageError(f"{taken} exists already. Choose another name, so that nothing is overwritten.")
    if not (folder / "assignment").is_dir():
        _require_empty(folder)
        (folder / "fixtures").mkdir(parents=True)
        _write_course_files(folder)
    for file, text in texts.items():
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        (folder / file).write_text(text)
    return list(texts)


def _require_empty(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(p.name[0] != "." for p in folder.iterdir())):
        raise UsageError(f"{folder} is not empty. Name a new folder, so that nothing is overwritten.")


def _write_course_files(folder: Path) -> None:
    (folder / "pytest.ini").write_text(PYTEST_SETTINGS)
    (folder / "README.md").write_text(template("course_readme.md"))
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n/dist/\n/grades/\n__pycache__/\n")
