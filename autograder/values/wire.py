"""Plain data between two processes: a length, a JSON tree, then the raw bytes of its arrays.

The judge reads whatever a submission sends, so `receive` builds nothing but numbers, text,
containers and numeric arrays, within a fixed size and depth.
"""

import io
import math
from collections.abc import Iterator
from json import JSONDecoder, JSONEncoder
from typing import Any, NamedTuple, Protocol

import numpy as np

MAX_TREE_BYTES = 1 << 20
MAX_DEPTH = 24
UNLIMITED = 1 << 40
WORTH_PACKING = 1 << 18
DTYPES = {np.dtype(code).str for code in "?bBhHiIqQefd"}
# Bound now, so that a submission that patches the json module still gets its answers out.
_encode_tree, _decode_tree = JSONEncoder().encode, JSONDecoder().decode


class Malformed(Exception):
    """The bytes are not a message."""


class TooLarge(Malformed):
    """The message is past the size limit."""


class Opaque(NamedTuple):
    """Stands for a value that is not plain data."""

    type_name: str


class Stream(Protocol):
    def readinto(self, buffer: Any, /) -> int | None: ...
    def write(self, buffer: Any, /) -> int | None: ...


def encode(value: Any, limit: int = UNLIMITED) -> Iterator[memoryview]:
    """The pieces of a message. Raises TooLarge before the first piece, not halfway through."""
    arrays: list[np.ndarray] = []
    tree = _encode_tree(_to_tree(value, arrays, MAX_DEPTH)).encode()
    if len(tree) > _tree_limit(limit) or sum(array.nbytes for array in arrays) > limit:
        raise TooLarge
    yield memoryview(len(tree).to_bytes(4, "big") + tree)
    for array in arrays:
        yield _bytes_of(np.ascontiguousarray(array))


def send(stream: Stream, value: Any, limit: int = UNLIMITED) -> None:
    for piece in encode(value, limit):
        while piece:
            piece = piece[stream.write(piece) :]


def receive(stream: Stream, limit: int = UNLIMITED) -> Any:
    """The next message. Raises EOFError if the stream ends first, and Malformed for anything else."""
    length = int.from_bytes(_fill(stream, memoryview(bytearray(4))), "big")
    if length > _tree_limit(limit):
        raise TooLarge
    tree = _fill(stream, memoryview(bytearray(length)))
    try:
        return _Reader(stream, limit).build(_decode_tree(str(tree, "ascii")), MAX_DEPTH)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise Malformed from error


def dumps(value: Any) -> bytes:
    return b"".join(encode(value))


def loads(data: bytes, limit: int = UNLIMITED) -> Any:
    return receive(io.BytesIO(data), limit)


def _tree_limit(limit: int) -> int:
    # Parsed JSON can take thirty times its size in memory, so its limit is far below the arrays'.
    return limit if limit == UNLIMITED else min(limit, MAX_TREE_BYTES)


def _bytes_of(array: np.ndarray) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _fill(stream: Stream, buffer: memoryview) -> memoryview:
    rest = buffer
    while rest:
        count = stream.readinto(rest)
        if not count:
            raise EOFError
        rest = rest[count:]
    return buffer


def _to_tree(value: Any, arrays: list[np.ndarray], depth: int) -> Any:
    if depth == 0:
        return {"opaque": "deeply nested container"}
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if isinstance(value, Opaque):
        return {"opaque": value.type_name}
    if isinstance(value, list | tuple):
        items = [_to_tree(item, arrays, depth - 1) for item in value]
        return items if isinstance(value, list) else {"tuple": items}
    if isinstance(value, dict):
        return {"dict": [[_to_tree(part, arrays, depth - 1) for part in pair] for pair in value.items()]}
    if isinstance(value, np.ndarray):
        if value.dtype.str not in DTYPES:
            return _to_tree(value.tolist(), arrays, depth - 1)
        if value.dtype == np.uint8 and value.size > WORTH_PACKING and value.max() <= 1:
            arrays.append(np.packbits(value))  # a pipe is slower than packing and unpacking
            return {"bits": value.shape}
        arrays.append(np.asarray(value))
        return {"array": [value.dtype.str, value.shape]}
    if isinstance(value, np.random.Generator):
        # Drawing the seed advances the sender's generator, so that two calls get different draws.
        return {"rng": int(value.integers(2**63))}
    return {"opaque": type(value).__name__}


class _Reader:
    def __init__(self, stream: Stream, limit: int) -> None:
        self.stream = stream
        self.room = limit

    def build(self, node: Any, depth: int) -> Any:
        if depth < 0:
            raise Malformed
        match node:
            case None | bool() | int() | float() | str():
                return node
            case list():
                return [self.build(item, depth - 1) for item in node]
            case {"tuple": list(items)}:
                return tuple(self.build(items, depth))
            case {"dict": list(pairs)}:
                return dict(self.build(pair, depth) for pair in pairs)
            case {"array": [str(dtype), list(shape)]} if dtype in DTYPES:
                return self._array(np.dtype(dtype), shape)
            case {"bits": list(shape)}:
                self._spend_on(shape, 1)
                packed = self._array(np.dtype(np.uint8), [-(-math.prod(shape) // 8)])
                return np.unpackbits(packed, count=math.prod(shape)).reshape(shape)
            case {"rng": int(seed)}:
                self._spend(4096)
                return np.random.default_rng(seed)
            case {"opaque": str(name)}:
                return Opaque(name)
        raise Malformed

    def _array(self, dtype: np.dtype, shape: list[Any]) -> np.ndarray:
        self._spend_on(shape, dtype.itemsize)
        array = np.empty(shape, dtype)
        _fill(self.stream, _bytes_of(array))
        return array

    def _spend_on(self, shape: list[Any], item_bytes: int) -> None:
        if len(shape) > MAX_DEPTH or not all(type(size) is int and size >= 0 for size in shape):
            raise Malformed
        # An empty axis counts as one, or (10**12, 0) would be free to send and endless to walk.
        self._spend(math.prod(max(size, 1) for size in shape) * item_bytes)

    def _spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge
