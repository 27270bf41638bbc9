"""Read assignment/NAME.yaml. Whatever is wrong in it is refused with its line and the likely fix."""

import difflib
import math
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
import msgspec.inspect
import yaml
from msgspec import Meta, Struct

from autograder.build.pins import DEFAULT_PYTHON
from autograder.errors import UsageError
from autograder.homework import Limits, Policy, Question, RubricItem, Share, Visibility
from autograder.read.notebook import as_text

TEXT_KEYS = ("id", "title", "text", "python")  # YAML would read 3.10 as 3.1, and 010 as 8
TAKEN_MODULES = {*sys.stdlib_module_names, "autograder", "fixtures", "tests", "conftest", "numpy", "pandas"}
PLAIN_WORDS = {
    "`float`": "a number",
    "`float | null`": "a number",
    "`int | float`": "a number",
    "`int`": "a whole number",
    "`int | null`": "a whole number",
    "`bool`": "true or false",
    "`str`": "text",
    "`array`": "a list, such as [a, b]",
    "`object`": "keys with values",
    "`object | null`": "keys with values",
}


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    title: str
    reference: tuple[str, ...]
    questions: Annotated[tuple[Question, ...], Meta(min_length=1)]
    rubrics: dict[str, tuple[RubricItem, ...]] = {}  # by question
    given: tuple[str, ...] = ()
    parameters: dict[str, int | float] = {}
    files: tuple[str, ...] = ()
    hidden_files: tuple[str, ...] = ()
    python: Annotated[str, Meta(pattern=r"^3\.1\d$")] = DEFAULT_PYTHON
    packages: tuple[str, ...] = ("numpy", "matplotlib", "tqdm")
    public_share: Share = 0.25
    mistake_share: Annotated[float, Meta(ge=0, lt=1)] = 0
    hidden_results: Visibility = "after_published"
    limits: Limits = Limits()
    policy: Policy = Policy()

    @property
    def answers(self) -> tuple[str, ...]:
        return tuple(name for question in self.questions for name in question.answers)

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(name for question in self.questions for name in question.variables)


def suggestion(word: str, choices: Iterable[str]) -> str:
    choices = sorted(choices)
    if near := difflib.get_close_matches(word, choices, n=1):
        return f"Did you mean {near[0]}?"
    return f"The choices are {', '.join(choices)}." if choices else ""


class SettingsFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._nodes: dict[str, yaml.Node] = {}  # by place, written as msgspec does: $.questions[0].id
        try:
            loader = yaml.SafeLoader(as_text(path.read_bytes()))
            root = loader.get_single_node()
            values = root and self._value(loader, root, "$")
            self.settings = msgspec.convert(values, Settings, strict=False)
        except yaml.MarkedYAMLError as error:
            mark = error.problem_mark or error.context_mark
            raise UsageError(
                f"{path}, line {mark.line + 1 if mark else 1}: {error.problem}. Indent with spaces, close "
                "each bracket, and put quotes round text that holds a colon."
            ) from None
        except yaml.YAMLError:
            raise UsageError(f"{path} is not plain text. Save it as UTF-8.") from None
        except msgspec.ValidationError as error:
            raise self._explain(_with_rubric_named(str(error), values)) from None
        self._check_questions()

    def error(self, place: str, problem: str) -> UsageError:
        line = self._nodes[place].start_mark.line + 1 if place in self._nodes else 1
        return UsageError(f"{self.path}, line {line}: {problem}".strip())

    def _value(self, loader: yaml.SafeLoader, node: yaml.Node, place: str) -> Any:
        self._nodes[place] = node
        if len(self._nodes) > 100_000 or place.count(".") + place.count("[") > 10:
            raise self.error(place, "the settings nest too deeply, or refer to themselves.")
        if isinstance(node, yaml.SequenceNode):
            return [self._value(loader, item, f"{place}[{index}]") for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            values: dict[str, Any] = {}
            for key, item in node.value:
                name = str(key.value)
                value = self._value(loader, item, f"{place}.{name}")
                if name in values:
                    raise self.error(f"{place}.{name}", f"{name} is set twice. Remove one.")
                values[name] = value
            return {name: value for name, value in values.items() if value is not None}
        is_text = place.rpartition(".")[2] in TEXT_KEYS or re.fullmatch(r"-?0\d+|.*:.*", node.value)
        value = node.value if is_text else loader.construct_object(node)
        if place.startswith("$.parameters."):
            return self._number(place, value)
        return value

    def _number(self, place: str, value: Any) -> Any:
        with suppress(msgspec.ValidationError):
            if math.isfinite(number := msgspec.convert(value, int | float, strict=False)):
                return number
        raise self.error(place, f"{place.rpartition('.')[2]} is {value!r}. Expected a number, such as 0.5.")

    def _explain(self, message: str) -> UsageError:
        problem, _, at = message.partition(" - at `")
        place = at.rstrip("`") or "$"
        key = re.sub(r"\[\d+\]", "", place.rpartition(".")[2]).replace("$", "the file")
        if unknown := re.match("Object contains unknown field `(.*)`", problem):
            fields = [field.name for field in _type_at(place).fields]
            return self.error(
                f"{place}.{unknown[1]}", f"unknown key {unknown[1]}. {suggestion(unknown[1], fields)}"
            )
        if missing := re.match("Object missing required field `(.*)`", problem):
            return self.error(place, f"{key} needs a value for {missing[1]}.")
        node = self._nodes.get(place)
        shown = f"{key} is {node.value!r}" if isinstance(node, yaml.ScalarNode) else f"{key} is wrong"
        if problem.startswith("Invalid enum") and node:
            return self.error(place, f"{shown}. {suggestion(str(node.value), _type_at(place).values)}")
        problem = re.sub("`[^`]*`", lambda word: PLAIN_WORDS.get(word[0], word[0]), problem.split(", got")[0])
        return self.error(place, f"{shown}. {problem}.")

    def _check_questions(self) -> None:
        seen = set(self.settings.given)
        for index, question in enumerate(self.settings.questions):
            place = f"$.questions[{index}]"
            if not re.fullmatch("[A-Za-z0-9]+", question.id):
                raise self.error(f"{place}.id", f"id is {question.id!r}. Expected letters and digits alone.")
            for name in (f"the id {question.id.lower()}", *question.answers):
                if name in seen:
                    raise self.error(place, f"{name} is used twice.")
                seen.add(name)
            if question.points and not question.answers:
                advice = "Points that a person gives are written_points."
                raise self.error(
                    place, f"{question.id} has points but no functions, classes or variables. {advice}"
                )
            if question.file and question.file.removesuffix(".py") in TAKEN_MODULES:
                raise self.error(
                    f"{place}.file", f"{question.file} would hide a module of that name. Choose another."
                )
            self._check_rubric(question)

    def _check_rubric(self, question: Question) -> None:
        for index, item in enumerate(self.settings.rubrics.get(question.id, ())):
            place, top = f"$.rubrics.{question.id}[{index}]", question.written_points
            if not top:
                raise self.error(place, f"{question.id} has a rubric but no written_points.")
            if not -top <= item.points <= 0:
                problem = f"a rubric item takes points off, so in {question.id} it has from -{top:g} to 0."
                raise self.error(place, f"points is {item.points:g}, but {problem}")


def _with_rubric_named(message: str, values: Any) -> str:
    """msgspec writes [...] for a key of a dict."""
    if "$.rubrics[...]" in message:
        for question, items in values["rubrics"].items():
            try:
                msgspec.convert(items, tuple[RubricItem, ...], strict=False)
            except msgspec.ValidationError:
                return message.replace("$.rubrics[...]", f"$.rubrics.{question}")
    return message


def _type_at(place: str) -> Any:
    kind: Any = msgspec.inspect.type_info(Settings)
    for key in re.findall(r"\.(\w+)", place):
        kind = getattr(kind, "value_type", None) or next(f.type for f in kind.fields if f.name == key)
        kind = getattr(kind, "item_type", kind)
        kind = getattr(kind, "types", [kind])[0]
    return kind
