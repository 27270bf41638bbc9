"""Let a process import only what Gradescope will have: the standard library and the homework's packages."""

import re
import sys
from collections.abc import Iterable
from functools import cached_property
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

ENGINE_PACKAGES = ("numpy>=2.1", "msgspec>=0.19", "psutil>=5.9", "ipython>=7.34")
NOT_INSTALLED = ("tkinter", "turtledemo", "idlelib", "ensurepip", "test")  # of the standard library


def package_name(requirement: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", requirement.strip())[0]).lower()


def installed(requirements: Iterable[str], with_needs: bool = True) -> dict[str, Any]:
    """These packages on this machine, and all that they need, by name. None for one that is missing."""
    import importlib.metadata

    found: dict[str, Any] = {}
    pending = list(requirements)
    while pending:
        name = package_name(pending.pop())
        if name not in found:
            found[name] = next(iter(importlib.metadata.distributions(name=name)), None)
            needs = (with_needs and found[name] and found[name].requires) or ()
            pending += [need for need in needs if not re.search(r"\bextra *==", need)]
    return found


def modules_of(distributions: Iterable[Any]) -> set[str]:
    """The top-level names under which these are imported."""
    listings = (
        distribution.read_text("RECORD") or distribution.read_text("top_level.txt") or ""
        for distribution in distributions
        if distribution
    )
    return set(re.findall(r"(?m)^([A-Za-z_]\w*)(?=/|$|\.(?:py,|\S*(?:so|pyd),))", "\n".join(listings)))


class Environment:
    def __init__(self, packages: Iterable[str], modules: Iterable[str] | None) -> None:
        """`modules` are those that `packages` gave where the homework was built. None allows any."""
        self.packages, self.modules, self._allows_any = list(packages), set(modules or ()), modules is None

    @property
    def advice(self) -> str:
        if self._allows_any:
            return "The machine that grades does not have that package."
        names = ", ".join(map(package_name, self.packages))
        return f"The autograder has Python's standard library, and these packages alone: {names}."

    def lacks(self, name: str, spec: ModuleSpec | None) -> bool:
        """Whether Gradescope lacks this top-level module, which this machine has."""
        if self._allows_any:
            return False
        place = (spec and (spec.origin or next(iter(spec.submodule_search_locations or ()), ""))) or ""
        if name in NOT_INSTALLED and place.startswith(sys.base_prefix):
            return True
        return "-packages" in place and name not in self.modules and name not in self._modules_here

    def enforce(self) -> None:
        sys.meta_path[:] = [f if isinstance(f, _Filtered) else _Filtered(f, self) for f in sys.meta_path]

    @cached_property
    def _modules_here(self) -> set[str]:
        """Other versions of the packages may need other modules."""
        wanted = [*ENGINE_PACKAGES, *self.packages, *self.modules & {"pytest"}]
        return modules_of(installed(wanted).values())


class _Filtered:
    def __init__(self, finder: Any, environment: Environment) -> None:
        self._finder, self._environment = finder, environment

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name == "tqdm.notebook":
            return ModuleSpec(name, _TextProgressBars())  # type: ignore[arg-type]
        spec = self._finder.find_spec(name, path, target)
        return None if spec and path is None and self._environment.lacks(name, spec) else spec


class _TextProgressBars:
    """tqdm's bars for notebooks need widgets, which only a live notebook has."""

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        tqdm = sys.modules["tqdm"]
        vars(module).update(tqdm=tqdm.tqdm, tqdm_notebook=tqdm.tqdm, trange=tqdm.trange, tnrange=tqdm.trange)
