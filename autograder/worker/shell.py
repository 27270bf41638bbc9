"""What Jupyter gives a notebook's code: its globals, and for magics a real IPython."""

import builtins
import json
import re
import sys
from contextlib import AbstractContextManager, suppress
from functools import cache, partial
from pathlib import Path
from types import ModuleType
from typing import Any

SHELL_MAGICS = "! script sh bash cmd perl ruby python python2 python3 pypy pip conda mamba micromamba uv"
FRONT_END_MAGICS = """matplotlib config autoreload aimport pinfo pinfo2 psearch pdb debug autosave clear less
    more man edit connect_info qtconsole gui html javascript js latex markdown svg"""
IDLE_MAGICS = frozenset(f"{SHELL_MAGICS} {FRONT_END_MAGICS}".split())
POINTLESS_COMMAND = re.compile(
    r"\s*(\S*python\S* -m |\{sys.executable\} -m )?(pip3?|conda|mamba|uv|apt\S*|jupyter|otter|playwright)\b"
)
RECURSION_LIMIT = 3000  # what a kernel has once it has completed a name


class Commands:
    """otter runs a notebook's shell commands, and some assignments unpack their data with one."""

    are_run = False

    @classmethod
    def runs(cls, command: str) -> bool:
        return cls.are_run and not POINTLESS_COMMAND.match(command)

    @classmethod
    def output_of(cls, command: str) -> str:
        if not cls.runs(command):
            return ""
        import subprocess

        return subprocess.run(
            ["bash", "-c", command], capture_output=True, text=True, errors="replace"
        ).stdout


class Inert:
    """Takes the place of `grader`, which has nothing to do while grading."""

    def __call__(self, *args: Any, **kwargs: Any) -> "Inert":
        return self

    def __getattr__(self, name: str) -> "Inert":
        if name.startswith("__"):
            raise AttributeError(name)
        return self

    def once_solved(self) -> AbstractContextManager[None]:
        return suppress(NotImplementedError)


def fresh_namespace() -> dict[str, Any]:
    grader = sys.modules["autograder.student.grader"] = ModuleType("autograder.student.grader")
    vars(grader)["Grader"] = Inert()
    main = sys.modules["__main__"] = ModuleType("__main__")
    vars(builtins).update(display=Inert(), get_ipython=partial(_shell, main), In={}, Out={})
    sys.setrecursionlimit(RECURSION_LIMIT)
    return vars(main)


def remember_output(count: int, value: Any) -> None:
    vars(builtins).update({"_": value, f"_{count}": value})
    vars(builtins)["Out"][count] = value


@cache
def _shell(main: ModuleType) -> Any:
    from IPython.core.interactiveshell import InteractiveShell
    from IPython.utils.text import SList
    from traitlets.config import Config

    before = dict(vars(main))
    # Code that asks whether it is in a notebook looks for these three names.
    settings = Config(HistoryManager=Config(enabled=False), IPKernelApp=Config())
    kind: Any = type("ZMQInteractiveShell", (InteractiveShell,), {"kernel": Inert()})
    shell = kind.instance(user_module=main, config=settings)
    for name in ("_", "In", "Out"):  # these have been kept among the builtins from the first cell on
        del vars(main)[name]
    vars(main).update(before)  # IPython has set names of its own, such as `open`
    shell.enable_gui = shell.ask_exit = Inert()

    def output_of(command: str, split: bool = True, depth: int = 0) -> Any:
        output = Commands.output_of(shell.var_expand(command, depth + 1)) if Commands.are_run else ""
        return SList(output.splitlines()) if split else output

    shell.getoutput, shell.system = output_of, lambda command: print(output_of(command, False, 1), end="")
    shell.enable_matplotlib = lambda gui=None: ("inline", "agg")
    shell.safe_execfile_ipy = partial(_run_notebook, shell)
    timeit = shell.find_line_magic("timeit")

    def time_once(line: str = "", cell: str | None = None) -> Any:
        repeats = [f"-{option}1" for option in "nr" if not re.search(rf"(^| )-{option} *\d", line)]
        return timeit(" ".join([*repeats, line]), cell)

    for magics in shell.magics_manager.magics.values():  # those for a line, and those for a cell
        magics.update(dict.fromkeys(IDLE_MAGICS, lambda line, cell=None: None), timeit=time_once)
    for name in ("bash", "sh"):
        shell.magics_manager.magics["cell"][name] = lambda line, cell: print(Commands.output_of(cell), end="")
    return shell


def _run_notebook(shell: Any, file: str, **options: Any) -> None:
    """For `%run other.ipynb`. IPython would read it with nbformat, which Gradescope does not have."""
    text = Path(file).read_text("utf-8-sig")
    cells = (
        json.loads(text)["cells"] if str(file).endswith(".ipynb") else [{"cell_type": "code", "source": text}]
    )
    for cell in cells:
        if cell["cell_type"] == "code":
            shell.run_cell("".join(cell["source"]), silent=True).raise_error()
