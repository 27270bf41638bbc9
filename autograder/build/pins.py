"""What Gradescope installs: the versions that the audit ran with, wherever its Python has those."""

import re
from collections.abc import Iterable
from importlib.metadata import Distribution, PackageNotFoundError, distribution
from typing import NamedTuple

from packaging.requirements import InvalidRequirement, Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name
from packaging.version import Version

from autograder.errors import UsageError
from autograder.worker.packages import modules_of

DEFAULT_PYTHON = "3.15"
OLDEST_PYTHON = "3.13"  # on which the zips' copy of the harness runs, since Colab has no newer one


class Pins(NamedTuple):
    lines: list[str]  # of requirements.txt
    modules: list[str]  # that they provide
    unpinned: list[str]  # packages for which pip must choose a version
    python: str  # for which they were chosen


def gradescope_python(wanted: str) -> str:
    return wanted if Version(wanted) >= Version(OLDEST_PYTHON) else DEFAULT_PYTHON


def pin(packages: Iterable[str], python: str) -> Pins:
    wanted = {canonicalize_name(requirement.name): requirement for requirement in map(_checked, packages)}
    found = _with_needs(wanted.values(), python)
    misfits = [name for name, installed in found.items() if not _runs_on(installed, python)]
    for name in wanted.keys() & misfits:
        if any(clause.operator not in (">", ">=", "!=") for clause in wanted[name].specifier):
            raise UsageError(
                f"{wanted[name]} is wanted, but {name} {found[name].version} was not made for Python "
                f"{python}, which Gradescope will use. Set `python` in the YAML to one that it supports."
            )
    # Another version of a package may need other versions of what it depends on.
    loose = {*misfits, *_with_needs(map(Requirement, misfits), python).keys() - wanted.keys()}
    loose |= {name for name, requirement in wanted.items() if requirement.url}
    lines = [str(wanted[name]) for name in wanted.keys() & loose]
    lines += [f"{name}=={Version(found[name].version).public}" for name in found.keys() - loose]
    unpinned = [f"{name} {found[name].version}" for name in sorted(misfits)]
    return Pins(sorted(lines), sorted(modules_of(found.values())), unpinned, python)


def _checked(line: str) -> Requirement:
    try:
        requirement = Requirement(line)
        installed = distribution(requirement.name)
    except InvalidRequirement, PackageNotFoundError:
        raise UsageError(
            f"{line} is not installed, so it cannot be pinned. Run: pip install '{line}'"
        ) from None
    if not requirement.specifier.contains(installed.version, prereleases=True):
        raise UsageError(f"{line} is wanted, but {installed.version} is installed. Run: pip install '{line}'")
    is_from_folder = '"dir_info"' in (installed.read_text("direct_url.json") or "")
    is_condas = (installed.read_text("INSTALLER") or "").startswith("conda")  # it names where it was built
    if is_from_folder and not (requirement.url or is_condas):
        raise UsageError(
            f"{line} was installed from a folder of this machine, so Gradescope could not install it. "
            "Put its code under fixtures/, or give a URL: NAME @ https://..."
        )
    return requirement


def _with_needs(requirements: Iterable[Requirement], python: str) -> dict[str, Distribution]:
    """What only Linux or another Python needs may not be installed here. pip adds that by itself."""
    gradescope = {
        "python_version": python,
        "sys_platform": "linux",
        "platform_system": "Linux",
        "os_name": "posix",
    }
    found: dict[str, Distribution] = {}
    pending = list(requirements)
    while pending:
        requirement = pending.pop()
        if (name := canonicalize_name(requirement.name)) in found and not requirement.extras:
            continue
        try:
            found[name] = distribution(name)
        except PackageNotFoundError:
            continue
        machines = [{**gradescope, "extra": extra} for extra in ("", *requirement.extras)]
        needs = (need for need in map(Requirement, found[name].requires or ()) if need.name not in found)
        pending += [need for need in needs if not need.marker or any(map(need.marker.evaluate, machines))]
    return found


def _runs_on(installed: Distribution, python: str) -> bool:
    """Compiled code needs a wheel for each Python. A release that has one says so in its classifiers."""
    if f"{python}.99" not in SpecifierSet(",".join(installed.metadata.get_all("Requires-Python", []))):
        return False
    tags = re.findall(r"(?m)^Tag: (\w+)-(\w+)-", installed.read_text("WHEEL") or "")
    if all(
        abi in ("none", "abi3") or interpreter == f"cp{python.replace('.', '')}" for interpreter, abi in tags
    ):
        return bool(tags) or not any(file.suffix in (".so", ".pyd") for file in installed.files or ())
    return f"Programming Language :: Python :: {python}" in installed.metadata.get_all("Classifier", [])
