"""Plain data between two processes: a length, a JSON tree, then the raw bytes of its arrays.

A value arrives with its own type. A subclass arrives as its base type, whatever offers `__array__` as an
array, and the rest as `Opaque`, unless an `Objects` takes it. The judge reads what a submission sends, so
`receive` builds nothing but plain data and handles, within a fixed size and depth.
"""

import datetime
import io
import math
import numbers
from collections import Counter
from collections.abc import Iterator, Mapping, Set
from itertools import chain
from json import JSONDecoder, JSONEncoder
from types import EllipsisType
from typing import Any, Protocol

import numpy as np
from msgspec import Struct

from autograder.values import tables

MAX_TREE_BYTES = 1 << 20
MAX_DEPTH, MAX_LOSSLESS_DEPTH = 24, 200
MAX_INTEGER_BITS = 1000
UNLIMITED = 1 << 40
ONE_PIECE = 1 << 16  # each piece wakes the reader, which costs more than to copy this much
MAX_PACKED = 1 << 22
MANY_BITS, MANY_NUMBERS = 1 << 18, 256  # past these, packing pays
TIMES = [
    f"{kind}8[{unit}]" for kind in "mM" for unit in ("Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns")
]
DTYPES = {np.dtype(code).str for code in (*"?bBhHiIqQefdFD", *TIMES)}
COLLECTIONS: dict[str, type] = {"list": list, "tuple": tuple, "set": set, "frozenset": frozenset}
MOMENTS: dict[str, Any] = {"datetime": datetime.datetime, "date": datetime.date, "time": datetime.time}
COPIED = (
    *(type(None), type(...), str, bytes, numbers.Number, np.generic, np.ndarray, np.random.Generator),
    *(dict, range, slice, datetime.timedelta, *COLLECTIONS.values(), *MOMENTS.values()),
)
SIMPLE = {type(None), bool, str, float}  # most of any message
COPIED_MODULES = ("builtins", "collections", "datetime", "decimal", "fractions", "numpy", "pandas")
CONSTANTS = {"NaN": np.nan, "Infinity": np.inf, "-Infinity": -np.inf}  # `np.nan in items` goes by identity
# Bound now, so that a submission that patches the json module still gets its answers out.
_encode_tree, _decode_tree = JSONEncoder().encode, JSONDecoder(parse_constant=CONSTANTS.get).decode


class Malformed(Exception):
    """The bytes are not a message."""


class TooLarge(Malformed):
    """The message is past the size limit."""


class Opaque(Struct, frozen=True):
    """Stands for a value that is not plain data."""

    type_name: str


class Remote:
    """Stands for an object in another process, and so has no value to send."""

    __slots__ = ()


class Objects(Protocol):
    """One side's way to pass on what is not to be copied."""

    def takes(self, value: Any) -> bool: ...
    def describe(self, value: Any) -> Any: ...
    def resolve(self, description: Any) -> Any: ...


class Lossless:
    """Objects for which no number may change its type on the way."""


class Stream(Protocol):
    def readinto(self, buffer: Any, /) -> int | None: ...
    def write(self, buffer: Any, /) -> int | None: ...


def is_copied(value: Any) -> bool:
    """Whether a copy can do what the value does. Its parts are another matter."""
    is_own = str(type(value).__module__).partition(".")[0] in COPIED_MODULES
    return is_own and (isinstance(value, COPIED) or tables.is_pandas(value))


def encode(value: Any, limit: int = UNLIMITED, objects: Objects | None = None) -> Iterator[memoryview]:
    """The pieces of a message. Raises TooLarge before the first piece, not halfway through."""
    writer = _Writer(objects, nodes=_tree_limit(limit) // 3)  # each takes three bytes or more
    tree, arrays = _encode_tree(writer.tree(value, _depth(objects))).encode(), writer.arrays
    size = sum(array.nbytes for array in arrays)
    if len(tree) > _tree_limit(limit) or size > limit:
        raise TooLarge
    pieces = chain([memoryview(len(tree).to_bytes(4, "big") + tree)], map(_bytes_of, arrays))
    return iter([memoryview(b"".join(pieces))]) if size < ONE_PIECE else pieces


def write(stream: Stream, pieces: Iterator[memoryview]) -> None:
    for piece in pieces:
        while piece:
            piece = piece[stream.write(piece) :]


def receive(stream: Stream, limit: int = UNLIMITED, objects: Objects | None = None) -> Any:
    """The next message. Raises EOFError if the stream ends first, and Malformed for anything else."""
    length = int.from_bytes(_fill(stream, memoryview(bytearray(4))), "big")
    if length > _tree_limit(limit):
        raise TooLarge
    tree = _fill(stream, memoryview(bytearray(length)))
    try:
        return _Reader(stream, limit, objects).build(_decode_tree(str(tree, "ascii")), _depth(objects))
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise Malformed from error


def dumps(value: Any, objects: Objects | None = None) -> bytes:
    return b"".join(encode(value, objects=objects))


def loads(data: bytes, limit: int = UNLIMITED, objects: Objects | None = None) -> Any:
    return receive(io.BytesIO(data), limit, objects)


def copy(value: Any, sender: Objects | None = None, receiver: Objects | None = None) -> Any:
    """What would arrive in another process."""
    is_simple = type(value) is np.ndarray and value.dtype.str in DTYPES
    return value.copy() if is_simple else loads(dumps(value, sender), objects=receiver)


def _depth(objects: Objects | None) -> int:
    return MAX_LOSSLESS_DEPTH if isinstance(objects, Lossless) else MAX_DEPTH


def _tree_limit(limit: int) -> int:
    # Parsed JSON can take thirty times its size in memory, so its limit is far below the arrays'.
    return limit if limit == UNLIMITED else max(min(limit, MAX_TREE_BYTES), limit // 16)


def _bytes_of(array: np.ndarray) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def _fill(stream: Stream, buffer: memoryview) -> memoryview:
    rest = buffer
    while rest:
        count = stream.readinto(rest)
        if not count:
            raise EOFError
        rest = rest[count:]
    return buffer


class _Writer:
    def __init__(self, objects: Objects | None, nodes: int) -> None:
        self.objects = objects
        self.arrays: list[np.ndarray] = []
        self.nodes_left = nodes

    def tree(self, value: Any, depth: int) -> Any:
        self.nodes_left -= 1
        if self.nodes_left < 0:
            raise TooLarge
        if depth <= 0:
            return {"opaque": "deeply nested container"}
        kind = type(value)
        if kind in SIMPLE or (kind is int and value.bit_length() <= MAX_INTEGER_BITS):
            return value
        if kind is np.ndarray and value.dtype.str in DTYPES:
            return self._array(value)
        if kind is dict and not value:
            return {"dict": []}
        # Too short to be packed, and with no rows that could be.
        if (kind is list or kind is tuple) and len(value) < MANY_NUMBERS and not _has_rows(value):
            items = [self.tree(item, depth - 1) for item in value]
            return items if kind is list else {"tuple": items}
        return self._rare_tree(value, depth)

    def _rare_tree(self, value: Any, depth: int) -> Any:
        def inner(part: Any) -> Any:
            return self.tree(part, depth - 1)

        if self.objects and self.objects.takes(value):
            return {"object": self.tree(self.objects.describe(value), max(depth - 1, 3))}
        match value:
            case str():
                return value
            case Remote():
                pass
            case np.ndarray() if value.dtype.str in DTYPES:
                return self._array(np.asarray(value))
            case np.generic() if value.dtype.str in DTYPES:
                return {"scalar": self._array(np.asarray(value))}
            case int() | numbers.Integral() if int(value).bit_length() > MAX_INTEGER_BITS:
                return {"opaque": "integer of more than 300 digits"}
            case int() | numbers.Integral():
                return int(value)
            case complex():
                return {"complex": [value.real, value.imag]}
            case float() | numbers.Number():  # Fraction and Decimal too
                return float(value)  # type: ignore[arg-type]
            case bytes():
                return {"bytes": value.decode("latin-1")}
            case Mapping():
                entries = [[inner(key), inner(item)] for key, item in value.items()]
                return {"counter" if isinstance(value, Counter) else "dict": entries}
            case slice():
                return {"slice": inner([value.start, value.stop, value.step])}
            case EllipsisType():
                return {"ellipsis": None}
            case datetime.date() | datetime.time() if value == value:  # pandas' missing date is one too
                name = next(name for name, kind in MOMENTS.items() if isinstance(value, kind))
                return {"moment": [name, MOMENTS[name].isoformat(value)]}
            case datetime.timedelta():
                return {"duration": [value.days, value.seconds, value.microseconds]}
            case list() if len(value) >= MANY_NUMBERS and _is_text_column(value):
                self.nodes_left -= len(value)
                return {"texts": value}
            case list() | tuple() if packed := _packed(value, isinstance(self.objects, Lossless)):
                return {"packed": [*packed[1:], self._array(packed[0])]}
            case list() | range():
                return list(map(inner, value))
            case tuple() | Set():
                name = next((name for name, kind in COLLECTIONS.items() if isinstance(value, kind)), "set")
                return {name: list(map(inner, value))}
            case np.random.Generator():
                # Drawing the seed advances the sender's generator, so that two calls get different draws.
                return {"rng": int(value.integers(2**63))}
            case _ if tables.is_pandas(value):
                return {"pandas": inner(tables.take_apart(value))}
            case _ if hasattr(type(value), "__array__"):
                array = np.asarray(value.detach() if hasattr(type(value), "detach") else value)  # for torch
                if array.dtype.str in DTYPES:
                    return self._array(array)
                if array.dtype.kind in "fiu":  # long doubles, and the other byte order
                    return self._array(array.astype(float))
                return {"objects": [array.dtype.kind == "U", array.shape, inner(array.ravel().tolist())]}
        return {"opaque": value.type_name if isinstance(value, Opaque) else type(value).__name__}

    def _array(self, array: np.ndarray) -> Any:
        if array.dtype == np.uint8 and array.size > MANY_BITS and array.max() <= 1:
            self.arrays.append(np.packbits(array))  # a pipe is slower than packing and unpacking
            return {"bits": array.shape}
        self.arrays.append(array)
        return {"array": [array.dtype.str, array.shape]}


def _has_rows(items: Any) -> bool:
    return bool(items) and type(items[0]) in (list, tuple)


def _is_text_column(items: list[Any]) -> bool:
    """Such a list needs no walk through its items, which would take most of a large table's time."""
    types = set(map(type, items))
    return str in types and types <= {str, float, type(None)}


def _packed(value: Any, lossless: bool) -> tuple[np.ndarray, list[str], bool] | None:
    """Nested lists of many numbers as one array, each level's type, and whether the numbers are Python's.

    The one loss: in a long list that mixes types of numbers, all arrive as the widest.
    """
    levels, items, types = list[str](), [value], {type(value)}
    while types in ({list}, {tuple}) and len(set(map(len, items))) == 1 and len(levels) < MAX_DEPTH:
        levels.append(types.pop().__name__)
        if len(items) * len(items[0]) > MAX_PACKED:
            return None
        items = list(chain.from_iterable(items))
        types = set(map(type, items))
    is_numeric = all(issubclass(kind, int | float | np.number | np.bool_ | np.ndarray) for kind in types)
    if len(items) < MANY_NUMBERS or not is_numeric or (len(types) > 1 and len(value) < MANY_NUMBERS):
        return None
    if lossless and types not in ({int}, {float}, {bool}, {np.float64}, {np.int64}):
        return None
    try:
        array = np.asarray(value)
    except ValueError:
        return None  # ragged
    is_exact = array.dtype.str in DTYPES and (types != {int} or array.dtype.kind == "i")
    return (array, levels, types <= {bool, int, float}) if is_exact else None


def _unpacked(array: Any, levels: list[type], as_python: bool) -> Any:
    if len(levels) == 1:
        return levels[0](array.tolist() if as_python else array)
    return levels[0](_unpacked(row, levels[1:], as_python) for row in array)


class _Reader:
    def __init__(self, stream: Stream, limit: int, objects: Objects | None) -> None:
        self.stream, self.objects = stream, objects
        self.room = limit

    def build(self, node: Any, depth: int) -> Any:
        if depth < 0:
            raise Malformed
        if type(node) in SIMPLE:
            return node
        match node:
            case list():
                return [self.build(item, depth - 1) for item in node]
            case int() if node.bit_length() <= MAX_INTEGER_BITS:
                return node
            case {"array": _}:
                pass
            case {"dict": list(pairs)}:
                return dict([self.build(pair, depth) for pair in pairs])
            case {"tuple": list(items)} | {"set": list(items)} | {"frozenset": list(items)}:
                return COLLECTIONS[next(iter(node))](self.build(items, depth))
            case {"texts": list(items)} if _is_text_column(items):
                return items
            case {"counter": list(pairs)}:
                return Counter(self.build({"dict": pairs}, depth))
            case {"slice": [_, _, _] as bounds}:
                return slice(*self.build(bounds, depth - 1))
            case {"ellipsis": None}:
                return ...
            case {"moment": [str(name), str(text)]}:
                return MOMENTS[name].fromisoformat(text)
            case {"duration": [int(days), int(seconds), int(microseconds)]}:
                return datetime.timedelta(days, seconds, microseconds)
            case {"object": description} if self.objects:
                self._spend_on([], 256)
                return self.objects.resolve(self.build(description, max(depth - 1, 3)))
            case {"scalar": array}:
                return self._array(array).reshape(())[()]
            case {"complex": [float(real), float(imaginary)]}:
                return complex(real, imaginary)
            case {"bytes": str(text)}:
                return text.encode("latin-1")
            case {"packed": [list(levels), bool(as_python), array]}:
                array = self._array(array)
                self._spend_on(array.shape[: len(levels) - 1], 64)
                self._spend_on(
                    array.shape if as_python else array.shape[: len(levels)], 8 if as_python else 40
                )
                return _unpacked(array, [COLLECTIONS[level] for level in levels], as_python)
            case {"objects": [bool(is_text), list(shape), items]}:
                self._spend_on(shape, 8)
                items = list(self.build(items, depth - 1))
                if is_text:  # numpy pads each to the longest
                    self._spend_on([len(items), max(map(str.__len__, items), default=0)], 4)
                return (np.array(items, str) if is_text else np.fromiter(items, object)).reshape(shape)
            case {"pandas": parts}:
                return tables.put_together(self.build(parts, depth - 1))
            case {"rng": int(seed)}:
                self._spend_on([], 4096)
                return np.random.default_rng(seed)
            case {"opaque": str(name)}:
                return Opaque(name)
        return self._array(node)

    def _array(self, node: Any) -> np.ndarray:
        match node:
            case {"array": [str(dtype), list(shape)]} if dtype in DTYPES:
                self._spend_on(shape, np.dtype(dtype).itemsize)
                array = np.empty(shape, dtype)
                _fill(self.stream, _bytes_of(array))
                return array
            case {"bits": list(shape)}:
                self._spend_on(shape, 1)
                packed = self._array({"array": ["|u1", [-(-math.prod(shape) // 8)]]})
                return np.unpackbits(packed, count=math.prod(shape)).reshape(shape)
        raise Malformed

    def _spend_on(self, shape: Any, item_bytes: int) -> None:
        if len(shape) > MAX_DEPTH or not all(type(size) is int and size >= 0 for size in shape):
            raise Malformed
        # An empty axis counts as one, or (10**12, 0) would be free to send and endless to walk.
        self.room -= math.prod(max(size, 1) for size in shape) * item_bytes
        if self.room < 0:
            raise TooLarge
