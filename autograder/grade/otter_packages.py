"""The packages that otter's zip asks for: in environment.yml, and in older zips in requirements.txt."""

import re
import shutil
import sys
from pathlib import Path

from autograder.errors import UsageError
from autograder.worker.packages import package_name

# What otter asks for in order to run a kernel and to make PDFs.
OTTERS_OWN = {
    *"""python pip setuptools wheel otter-grader jupyter jupyterlab notebook jupyter-server jupyter-client
    ipykernel nb-conda-kernels nbconvert nbformat dill gspread pypdf pypdf2 playwright""".split()  # noqa: SIM905
}
CONDA_NAMES = {
    "pytorch": "torch",
    "pytorch-cpu": "torch",
    "matplotlib-base": "matplotlib",
    "seaborn-base": "seaborn",
    "python-graphviz": "graphviz",
    "python-duckdb": "duckdb",
    "py-xgboost": "xgboost",
    "opencv": "opencv-python",
    "pytables": "tables",
}
PIP_NAMES = {"sklearn": "scikit-learn", "bs4": "beautifulsoup4"}


def listed_packages(folder: Path) -> list[str]:
    """As pip would be asked for them."""
    import yaml

    lines: list[str] = []
    try:
        environment = yaml.safe_load(_text(folder / "environment.yml")) or {}
        for entry in environment.get("dependencies") or ():
            lines += entry.get("pip") or () if isinstance(entry, dict) else _from_conda(entry)
        lines = [re.sub(r"(^|\s)#.*", "", line).strip() for line in lines]
    except (yaml.YAMLError, AttributeError, TypeError) as error:
        raise UsageError(f"Cannot read the zip's environment.yml: {error}") from None
    lines += re.findall(r"(?m)^\s*([^#\s][^#\n]*?)\s*(?:#.*)?$", _text(folder / "requirements.txt"))
    wanted = [PIP_NAMES.get(line, line) for line in map(_named, lines) if line[:1].isalnum()]
    return list(dict.fromkeys(line for line in wanted if package_name(line) not in OTTERS_OWN))


def _from_conda(entry: str) -> list[str]:
    name = re.split(r"[\s=<>!~]", entry.rpartition("::")[2])[0]
    is_program = shutil.which(name) or any(Path(sys.prefix, "conda-meta").glob(f"{name}-[0-9]*"))
    return [CONDA_NAMES[name]] if name in CONDA_NAMES else [] if is_program else [name]


def _named(line: str) -> str:
    """A bare address is taken to hold the package of its last word."""
    if address := re.fullmatch(
        r"(?:git\+)?https?://\S+/([\w.]+(?:-[A-Za-z]\w*)*?)(?:\.git|-\d\S*)?(?:@\S+)?", line
    ):
        return f"{address[1]} @ {line}"
    return line


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig") if path.exists() else ""
