"""What an otter test's code finds when it runs in the judge, and not among the student's globals."""

import ast
import builtins
import io
import os
import re
import sys
from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePath
from typing import Any, cast

import numpy as np

from autograder.judge.otter_globals import COMPARING_METHODS, StudentGlobals
from autograder.judge.otter_link import as_data, special
from autograder.judge.otter_suite import OtterTest, is_judges_module
from autograder.values.comparisons import ADAPT, NOTE, READ, Operands, instrument
from autograder.values.handles import Handle, identity_of, is_instance
from autograder.values.link import is_from_library
from autograder.values.messages import Call

# The judge has the instructor's files alone. Any other is the submission's, and is touched only by it.
READS_FILE = re.compile(
    r"open|read_\w+|load\w*|genfromtxt|fromfile|imread|exists|is_?file|getsize|stat|abspath|resolve"
)
CHANGES_FILE = re.compile(
    r"to_(csv|json|excel|parquet|pickle)|save\w*|write_\w+|remove|unlink|rename|ma?ke?dirs?|rmdir|touch"
)
LISTS_FILES = re.compile(r"listdir|scandir|walk|[ir]?glob|iterdir|is_?dir|getcwd|cwd|chdir")
FILE_MODULES = ("os", "posix", "nt", "genericpath", "posixpath", "ntpath", "pathlib", "glob")
# These look at the object itself, and take no value that a test expects.
INSPECTING = (hasattr, hash, dir, issubclass, reversed, format, next)
INSPECTING_MODULES = ("copy", "dataclasses")
DATA_MODULES = ("builtins", "collections", "pathlib")


class Scope(Mapping[str, Any]):
    """The notebook's globals, for one test. As a mapping it is `env`, or `globals()`."""

    def __init__(self, test: OtterTest, student: StudentGlobals, is_doctest: bool) -> None:
        self._test, self._student, self._is_doctest = test, student, is_doctest
        self.absent: dict[str, str] = {}  # names that were asked for in vain, each with the reason
        self._own: dict[str, Any] = {
            "__builtins__": _Builtins(self, True),
            ADAPT: self.adapt,
            READ: student.link.current,
            NOTE: Operands().note,
        }
        self.globals: dict[str, Any] = {"__name__": "__main__", "__builtins__": _Builtins(self, is_doctest)}

    def __getitem__(self, name: str) -> Any:
        try:
            return self.find(name)
        except NameError as error:
            self.absent[name] = getattr(error, "explanation", "")
            raise KeyError(name) from None

    def __iter__(self) -> Iterator[str]:
        names = self._student.request(Call("the test", (), {}, operation="globals"))
        return iter([name for name in names if isinstance(name, str)])

    def __len__(self) -> int:
        return len(list(iter(self)))

    def find(self, name: str) -> Any:
        if name not in self._test.definitions:
            return self._student.copies.read_global(name)
        if name not in self._own:
            exec(compile(instrument(ast.parse(self._test.definitions[name])), name, "exec"), self._own)
        return self._own[name]

    def find_or_builtin(self, name: str) -> Any:
        if not hasattr(builtins, name) or name in self._test.definitions:
            return self.find(name)
        return (
            self.get(name, getattr(builtins, name)) if name in self._test.answers else getattr(builtins, name)
        )

    def import_(self, name: str, *args: Any) -> Any:
        if not is_judges_module(name):
            return self._in_worker(__import__, name, None, None, *args[2:])
        return __import__(name, *args)

    def adapt(self, function: Any) -> Any:
        """What a test calls in place of `function`."""
        if isinstance(function, Handle):
            return function
        if function is isinstance:
            return is_instance
        if any(function is own for own in (globals, vars, locals, dir)):
            return partial(self._names, function)
        return partial(self._call, function)

    def _call(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        self._student.randomness.before_calling(function)
        if function is open:
            return self._open(*args, **kwargs)
        if _is_about_students_files(function, (*args, *kwargs.values())):
            return self._in_worker(function, *args, **kwargs)
        if args and isinstance(args[0], Handle):
            if function is type:
                return self._type(args[0])
            if function is getattr and len(args) == 2 and args[1].strip("_") not in COMPARING_METHODS:
                return special(*args)
            if any(function is own for own in INSPECTING) or _package(function) in INSPECTING_MODULES:
                return self._in_worker(function, *args, **kwargs)
            if len(args) == 1 and _is_predicate(function):
                return self._in_worker(function, *args, **kwargs)
        if function is round or isinstance(function, np.ufunc):
            args = tuple(map(as_data, args))
        if function is round and isinstance(args[0], Handle):
            return self._in_worker(round, *args, **kwargs)
        return function(*args, **kwargs)

    def _in_worker(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        return self._student.operate("call", function, *args, **kwargs)

    def _open(self, file: Any, mode: str = "r", *args: Any, **kwargs: Any) -> Any:
        """A file for reading is held in memory, so that it can be passed to the student's code."""
        if mode.strip("rbt"):
            return self._in_worker(open, file, mode, *args, **kwargs)
        if _is_instructors(file):
            data = Path(file).read_bytes()
        else:
            data = bytes(self._in_worker(open, file, "rb").read())
        if "b" in mode:
            return io.BytesIO(data)
        options = {"encoding": "utf-8", **dict(zip(("buffering", "encoding"), args, strict=False)), **kwargs}
        options.pop("buffering", None)
        return io.StringIO(io.TextIOWrapper(io.BytesIO(data), **options).read(), options.get("newline", "\n"))

    def _type(self, handle: Handle) -> Any:
        """The judge's own class of that name, so that `type(table) is Table` holds."""
        module, _, name = "".join(identity_of(handle).kinds[:1]).partition(":")
        names = getattr(sys.modules.get(module), "__dict__", {})
        is_library = module in DATA_MODULES or "-packages" in str(names.get("__file__"))
        if is_library and isinstance(names.get(name), type) and not module.startswith("autograder"):
            return names[name]
        return self._in_worker(type, handle)

    def _names(self, function: Callable[..., Any], *args: Any) -> Any:
        if args:
            return self._in_worker(function, *args) if isinstance(args[0], Handle) else function(*args)
        caller = sys._getframe(1)
        own = caller.f_globals if function is globals else caller.f_locals
        names = ChainMap(own, cast(Any, self)) if own is self.globals and self._is_doctest else own
        return sorted(names) if function is dir else names


class _Builtins(dict[str, Any]):
    """Python looks here for each name that the test has not set itself."""

    def __init__(self, scope: Scope, has_notebook: bool) -> None:
        super().__init__(__import__=scope.import_)
        self._scope, self._has_notebook = scope, has_notebook

    def __missing__(self, name: str) -> Any:
        return self._scope.find_or_builtin(name) if self._has_notebook else vars(builtins)[name]


def _package(function: Any) -> str:
    return str(getattr(function, "__module__", "")).partition(".")[0]


def _is_predicate(function: Any) -> bool:
    """Such as scipy's `issparse`, which looks for a class of its own."""
    is_named_so = str(getattr(function, "__name__", "")).startswith("is")
    return is_named_so and _package(function) in ("scipy", "sklearn") and is_from_library(function)


def _is_instructors(path: Any) -> bool:
    is_path = isinstance(path, str | PurePath) and not isinstance(path, Handle)
    return is_path and os.path.isfile(path) and Path(path).resolve().is_relative_to(os.getcwd())


def _is_about_students_files(function: Any, args: tuple[Any, ...]) -> bool:
    name, owner = str(getattr(function, "__name__", "")), getattr(function, "__self__", None)
    if not is_from_library(function) or _package(function) in ("json", "tomllib", "yaml"):
        return False
    if LISTS_FILES.fullmatch(name):
        return _package(function) in FILE_MODULES
    target = owner if isinstance(owner, PurePath) else next(iter(args), None)
    if READS_FILE.fullmatch(name):
        return isinstance(target, str | bytes | PurePath | Handle | io.BytesIO) and not _is_instructors(
            target
        )
    is_change = CHANGES_FILE.fullmatch(name) and isinstance(target, str | PurePath | Handle)
    return bool(is_change) and (name not in ("remove", "rename") or _package(function) in FILE_MODULES)
