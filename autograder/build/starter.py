"""Make a course folder to edit, from the homeworks that come with the harness."""

import shutil
from pathlib import Path

from autograder.build.templates import template
from autograder.errors import UsageError
from autograder.sandbox.launcher import PACKAGE

FOLDERS = ("assignment", "reference", "fixtures", "tests/public", "tests/hidden")
PYTEST_SETTINGS = "[pytest]\naddopts = -p autograder.build.plugin\n"


def new_course(folder: Path) -> None:
    if folder.exists() and (folder.is_file() or any(p.name[0] != "." for p in folder.iterdir())):
        raise UsageError(f"{folder} is not empty. Name a new folder, so that nothing is overwritten.")
    installed = PACKAGE / "starter-course"
    starter = installed if installed.exists() else PACKAGE.parent
    for name in FOLDERS:
        shutil.copytree(starter / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    (folder / "pytest.ini").write_text(PYTEST_SETTINGS)
    (folder / "README.md").write_text(template("course_readme.md"))
    with (folder / ".gitignore").open("a") as ignored:
        ignored.write("\n/dist/\n/grades/\n__pycache__/\n")
