"""pandas' tables and scalars, taken apart without loss. pandas is imported only when one arrives."""

import re
from typing import Any

import numpy as np

from autograder.values.tables import NULLABLE, ZONE, is_pandas

# Those of pandas' own types of column that it makes again from their name and a list.
NAMED = re.compile(rf"{NULLABLE.pattern}|period\[[\w-]+\]|interval\[(u?int|float)\d+, \w+\]")


class _NoCopy(Exception):
    pass


def is_pandas_own(value: Any) -> bool:
    """Not of a subclass from elsewhere, which a copy would lose."""
    return str(getattr(type(value), "__module__", "")).startswith("pandas") and is_pandas(value)


def take_apart(value: Any) -> tuple[str, Any] | None:
    if not str(type(value).__module__).startswith("pandas"):
        return None
    try:
        return ("annotated", (_parts(value), value.attrs)) if getattr(value, "attrs", None) else _parts(value)
    except _NoCopy:
        return None


def _parts(value: Any) -> tuple[str, Any]:
    import pandas as pd

    match value:
        case pd.DataFrame():
            columns = [_column(column) for _, column in value.items()]
            return "table", (_parts(value.index), _parts(value.columns), columns)
        case pd.Series():
            return "series", (_parts(value.index), value.name, _column(value))
        case pd.RangeIndex():
            return "numbered", (np.arange(len(value)), value.start, value.step, value.name)
        case pd.MultiIndex():
            return "levels", ([_parts(level) for level in value.levels], list(value.codes), list(value.names))
        case pd.Index():
            return "index", (_column(value), value.name, getattr(value, "freqstr", None))
        case pd.Timestamp():
            return "moment", (value.to_datetime64(), value.tz and _zone(value.tz))
        case pd.Timedelta():
            return "duration", value.to_timedelta64()
        case pd.Period():
            return "period", (value.ordinal, value.freqstr)
        case pd.Interval():
            return "interval", (value.left, value.right, value.closed)
    if value is pd.NA or value is pd.NaT:
        return "missing", value is pd.NA
    raise _NoCopy


def put_together(form: str, parts: Any) -> Any:
    import pandas as pd

    match form, parts:
        case "annotated", (inner, dict(attributes)):
            (value := put_together(*inner)).attrs = attributes
            return value
        case "table", (rows, names, list(columns)):
            index = put_together(*rows)
            table = pd.DataFrame(dict(enumerate(map(_series, columns))), range(len(index)))
            table.index, table.columns = index, put_together(*names)
            return table
        case "series", (rows, name, column):
            series = _series(column)
            series.index, series.name = put_together(*rows), name
            return series
        case "numbered", (np.ndarray() as each, int(start), int(step), name):  # `each` pays for its length
            return pd.RangeIndex(start, start + len(each) * step, step, name=name)
        case "levels", (list(levels), list(codes), list(names)):
            return pd.MultiIndex([put_together(*level) for level in levels], codes, names=names)
        case "index", (column, name, frequency):
            series = _series(column)
            index = pd.Index(series, dtype=series.dtype, name=name, tupleize_cols=False)
            if frequency and isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
                return type(index)(index, freq=frequency)
            return index
        case "moment", (np.datetime64() as moment, zone):
            return pd.Timestamp(moment, tz="UTC").tz_convert(zone and _zone(zone))
        case "duration", np.timedelta64():
            return pd.Timedelta(parts)
        case "period", (int(ordinal), str(frequency)):
            return pd.Period(ordinal=ordinal, freq=frequency)
        case "interval", (left, right, closed):
            return pd.Interval(left, right, closed)
        case "missing", bool():
            return pd.NA if parts else pd.NaT
    raise ValueError(form)


def _column(column: Any) -> tuple[Any, ...]:
    name = str(column.dtype)
    if isinstance(column.dtype, np.dtype):
        return "array", column.to_numpy()
    if name == "category":
        return "category", _parts(column.array.categories), column.array.codes, bool(column.array.ordered)
    if zone := getattr(column.dtype, "tz", None):
        return "zoned", column.array.tz_convert(None).to_numpy(), _zone(zone)
    if NAMED.fullmatch(name):
        return "named", name, column.to_numpy(object, na_value=None).tolist()
    raise _NoCopy


def _series(column: Any) -> Any:
    import pandas as pd

    match column:
        case "array", np.ndarray(ndim=1) as values:
            return pd.Series(values, dtype=values.dtype, copy=False)
        case "category", categories, np.ndarray() as codes, bool(ordered):
            return pd.Series(pd.Categorical.from_codes(codes, put_together(*categories), ordered))
        case "zoned", np.ndarray() as moments, zone:
            return pd.Series(pd.DatetimeIndex(moments, tz="UTC").tz_convert(_zone(zone)))
        case "named", str(name), list(items) if NAMED.fullmatch(name):
            return pd.Series(items, dtype=name)
    raise ValueError("not a column")


def _zone(zone: Any) -> str:
    if not ZONE.fullmatch(str(zone)):
        raise _NoCopy
    return str(zone)
