"""Read and write CSV files as spreadsheets do."""

import csv
import io
import re
from collections.abc import Callable, Iterable
from itertools import islice
from typing import IO, NamedTuple

from autograder.errors import UsageError
from autograder.homework import MB
from autograder.judge.wording import printable

Cell = str | float | None
MAX_MB = 50
MAX_TITLE_ROWS = 10
# A spreadsheet runs text that starts like a formula, also after a ; where that splits columns.
FORMULA_START = r"""(?=[\s"']*[=+@＝＋＠－-])"""
QUOTE_NEEDED, QUOTE_ADDED = (re.compile(rf"(^|[;\t\n]){quote}{FORMULA_START}") for quote in ("", "'"))


class Table(NamedTuple):
    header: list[str]  # as typed
    rows: list[tuple[int, dict[str, str]]]  # each with its line; its keys are in lower case


def read_table(file: IO[bytes], name: str, is_header: Callable[[set[str]], bool], expected: str) -> Table:
    """The separator is the one that gives a header. Rows above that, and empty ones, are passed over."""
    if len(content := file.read(MAX_MB * MB + 1)) > MAX_MB * MB:
        raise UsageError(f"{name} is larger than the limit of {MAX_MB} MB.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise UsageError(f'{name} is not a CSV file in UTF-8. In Excel, save it as "CSV UTF-8".') from None
    problem = f"{name} has no header row that names {expected}."
    for separator in ",;\t":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, strict=True)
        try:
            for header in islice(reader, MAX_TITLE_ROWS + 1):
                if is_header(set(map(_key, header))):
                    rows = [(reader.line_num, row) for row in reader if any(map(str.strip, row))]
                    return Table(
                        header, [(line, _cells(f"{name}, line {line}", header, r)) for line, r in rows]
                    )
        except csv.Error as error:
            problem = (
                f"{name}, line {reader.line_num}: {error}. Is a quotation mark missing, or the file cut off?"
            )
    raise UsageError(problem)


def as_csv(rows: Iterable[list[Cell]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(_as_plain_text, row) for row in rows)
    return text.getvalue()


def _key(heading: str) -> str:
    return " ".join(heading.replace("_", " ").replace("-", "").lower().split())


def _cells(place: str, header: list[str], row: list[str]) -> dict[str, str]:
    if any(map(str.strip, row[len(header) :])):
        raise UsageError(f"{place} has more cells than the header. Put quotes round text that holds a comma.")
    cells: dict[str, str] = {}
    for heading, cell in zip(header, row, strict=False):
        text = QUOTE_ADDED.sub(r"\1", printable(re.sub("\r\n?", "\n", cell))).replace("\xa0", " ").strip()
        text = re.sub(r"^(\d+)\.0$", r"\1", text)  # as pandas writes a column of ids that has a gap
        if cells.setdefault(_key(heading), text) != text and _key(heading):
            raise UsageError(
                f"{place} has two different values under {heading}. Remove one of those columns."
            )
    return cells


def _as_plain_text(cell: Cell) -> str:
    if isinstance(cell, str):
        return QUOTE_NEEDED.sub(r"\1'", printable(cell))
    return "" if cell is None else f"{cell:.10g}"
