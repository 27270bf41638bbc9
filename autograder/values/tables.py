"""pandas tables, series and indexes as plain data. pandas is imported only when one of them arrives."""

import re
import sys
from typing import Any

import numpy as np

# Columns of any other type that only pandas has, such as intervals, travel as their text.
NULLABLE = re.compile(r"U?Int\d+|Float\d+|boolean|string|str")
ZONE = re.compile(r"(?!dateutil)[A-Za-z][\w+:/-]*")  # pandas would take a path too
MANY_TEXTS = 1000  # in a longer column, each is sent once
SHORT_TEXT = 40


def is_pandas(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, (pandas.DataFrame, pandas.Series, pandas.Index))


def take_apart(value: Any) -> tuple[Any, ...]:
    if value.ndim == 2:
        return "table", value.index, value.columns, [_values(column) for _, column in value.items()]
    if hasattr(value, "iloc"):
        return "series", value.index, value.name, _values(value)
    if type(value).__name__ == "RangeIndex" and (value.start, value.step, value.name) == (0, 1, None):
        return "numbered", value.to_numpy()
    return "index", list(value.names), [_values(value.get_level_values(i)) for i in range(value.nlevels)]


def put_together(parts: Any) -> Any:
    """Raises ValueError unless `take_apart` could have made these."""
    try:
        import pandas as pd

        match parts:
            case "table", pd.Index() as index, pd.Index() as names, list(columns):
                table = pd.DataFrame(dict(enumerate(_series(column, index) for column in columns)), index)
                return table.set_axis(names, axis=1)
            case "series", pd.Index() as index, name, values:
                return _series(values, index).rename(name)
            case "numbered", np.ndarray(ndim=1) as numbers:
                return pd.RangeIndex(len(numbers))
            case "index", [name], [values]:
                return pd.Index(_series(values), name=name, tupleize_cols=False)
            case "index", list(names), list(levels):
                return pd.MultiIndex.from_arrays(list(map(_series, levels)), names=names)
    except Exception as error:  # pandas has many ways to refuse
        raise ValueError("not a table") from error
    raise ValueError("not a table")


def _values(column: Any) -> Any:
    if column.dtype == "category":
        return "category", column.array.categories, column.array.codes, bool(column.array.ordered)
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return column.to_numpy()
    if (zone := getattr(column.dtype, "tz", None)) and ZONE.fullmatch(str(zone)):
        return "zoned", column.array.tz_convert(None).to_numpy(), str(zone)
    dtype, values = str(column.dtype), column.to_numpy(object, na_value=None).tolist()
    if len(values) > MANY_TEXTS and _are_short_texts(values):
        numbers = {text: number for number, text in enumerate(dict.fromkeys(values))}
        return "coded", dtype, list(numbers), np.array([numbers[text] for text in values], np.int32)
    if dtype == "object" or NULLABLE.fullmatch(dtype):
        return dtype, [str(item) if hasattr(type(item), "isoformat") else item for item in values]
    return "object", [item if item is None else str(item) for item in values]


def _are_short_texts(items: list[Any]) -> bool:
    """pandas may store every repetition, so a few bytes must not stand for a long text."""
    are_texts = set(map(type, items)) <= {str, type(None)}
    return are_texts and sum(map(len, filter(None, items))) <= SHORT_TEXT * len(items)


def _series(values: Any, index: Any = None) -> Any:
    import pandas as pd

    match values:
        case "category", pd.Index() as categories, np.ndarray() as codes, bool(ordered):
            return pd.Series(pd.Categorical.from_codes(codes, categories, ordered), index)
        case "zoned", np.ndarray(ndim=1) as moments, str(zone) if ZONE.fullmatch(zone):
            return pd.Series(pd.DatetimeIndex(moments, tz="UTC").tz_convert(zone), index)
        case "coded", str(dtype), list(texts), np.ndarray(ndim=1) as codes if codes.dtype == np.int32:
            if _are_short_texts(items := [texts[code] for code in codes.tolist()]):
                return _series((dtype, items), index)
        case str(dtype), list(items) if dtype == "object" or NULLABLE.fullmatch(dtype):
            return pd.Series(items, dtype=dtype).set_axis(range(len(items)) if index is None else index)
        case np.ndarray(ndim=1):
            return pd.Series(values, dtype=values.dtype).set_axis(
                range(len(values)) if index is None else index
            )
    raise ValueError("not a column")
