"""Write the zips. otter generates the Gradescope one, whose two scripts are then swapped for lean ones."""

import json
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path
from typing import Literal

lazy from otter.generate import main as generate

from autograder.build.contents import Files
from autograder.build.templates import template
from autograder.grade.bundle import FILES, FOLDER

PREFIX = "/opt/autograder"
SCRIPTS = ("setup.sh", "run_autograder")
OTTER_CONFIG = {"plugins": ["autograder.grade.otter_plugin.HandOver"], "print_summary": False}


def write_zip(path: Path, files: Files, mode: Literal["w", "a"] = "w") -> None:
    with zipfile.ZipFile(path, mode) as archive:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)  # with a fixed date, so the same files give the same zip
            member.external_attr = (
                0o40755 if member.is_dir() else 0o100755 if name in SCRIPTS else 0o100644
            ) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)


def write_folder(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def write_bundle(path: Path, files: Files, python: str, solution: str) -> None:
    """`solution` names those of `files` that setup.sh hands in, to see that they get full marks."""
    members = _generate_with_otter(files, python)
    for script in SCRIPTS:
        members[script] = template(
            script, python=python, prefix=PREFIX, files=FILES, solution=solution
        ).encode()
    members["tests/"] = b""  # otter's runner needs the folder; our suites are under files/
    write_zip(path, members)


def _generate_with_otter(files: Files, python: str) -> Files:
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):  # otter takes only files under it
        write_folder(Path(scratch, FOLDER), files)
        Path(scratch, "otter_config.json").write_text(json.dumps(OTTER_CONFIG))
        names = [f"{FOLDER}/{name}" for name in files]
        generate(output_path="otter.zip", files=names, python_version=python)
        with zipfile.ZipFile("otter.zip") as archive:
            return {name: archive.read(name) for name in archive.namelist()}
