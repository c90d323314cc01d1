"""The one interface through which the container reaches its models."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from ctwzip import bytemodel
from ctwzip.archive.layout import MAX_BLOCK_SIZE, SYMBOL_WIDTHS, Coding, Kind
from ctwzip.errors import InputError
from ctwzip.ticks import Tick

LEVELS = range(1, 10)
DEFAULT_LEVEL = 6
MODEL_NAMES = ("bytes", "exact")


class Model(Protocol):
    @property
    def kind(self) -> Kind: ...

    @property
    def symbol_width(self) -> int: ...

    @property
    def block_size(self) -> int:
        """The most bytes that it codes as one block."""

    @property
    def memory_needed(self) -> int:
        """The most bytes that it takes to code a block."""

    def encode(self, content: bytearray, tick: Tick) -> bytes | None:
        """A payload that describes itself, or None to have the content stored."""

    def decode(self, payload: bytes, size: int, tick: Tick) -> NDArray[Any]: ...


@dataclass(frozen=True)
class ByteModel:
    level: int
    kind = Kind.BYTES
    symbol_width = 1

    @property
    def block_size(self) -> int:
        return bytemodel.block_size(self.level)

    @property
    def memory_needed(self) -> int:
        return bytemodel.memory_needed(self.level)

    def encode(self, content: bytearray, tick: Tick) -> bytes | None:
        return bytemodel.encode(np.frombuffer(content, np.uint8), self.level, tick)

    def decode(self, payload: bytes, size: int, tick: Tick) -> NDArray[Any]:
        return bytemodel.decode(payload, size, tick)


@dataclass(frozen=True)
class ExactTree:
    """Its methods import the tree when called, because that loads numba."""

    kind: Kind = Kind.EXACT8
    depth: int | None = None

    def __post_init__(self) -> None:
        if self.depth is not None and not (isinstance(self.depth, Integral) and self.depth >= 0):
            raise InputError(f"the depth must be a whole number, 0 or more: got {self.depth!r}")

    @property
    def symbol_width(self) -> int:
        return SYMBOL_WIDTHS[self.kind]

    @property
    def block_size(self) -> int:
        from ctwzip.tree.coding import BLOCK_SYMBOLS

        return min(BLOCK_SYMBOLS * self.symbol_width, MAX_BLOCK_SIZE)

    @property
    def memory_needed(self) -> int:
        from ctwzip.tree.coding import MEMORY_NEEDED

        return MEMORY_NEEDED

    def encode(self, content: bytearray, tick: Tick) -> bytes:
        from ctwzip.tree.coding import encode

        return encode(np.frombuffer(content, self._dtype), self.depth, tick)

    def decode(self, payload: bytes, size: int, tick: Tick) -> NDArray[Any]:
        from ctwzip.tree.coding import decode

        return decode(payload, size // self.symbol_width, self._dtype, tick)

    @property
    def _dtype(self) -> np.dtype[Any]:
        return np.dtype(f"<u{self.symbol_width}")


def model_for_writing(name: str, level: int, depth: int | None) -> Model:
    if level not in LEVELS:
        raise InputError(f"the level must be a whole number from 1 to 9: got {level!r}")
    if name not in MODEL_NAMES:
        raise InputError(f"the model must be 'bytes' or 'exact': got {name!r}")
    if name == "exact":
        return ExactTree(depth=depth)
    if depth is not None:
        raise InputError("only the exact model takes a depth")
    return ByteModel(int(level))


def model_for_reading(coding: Coding) -> Model:
    """A payload describes itself, so the level here only says how much memory to expect.

    It is the highest that writes blocks of this size. A short block is taken for one of the default size.
    """
    if coding.kind in SYMBOL_WIDTHS:
        return ExactTree(coding.kind)
    if coding.size > (usual := bytemodel.block_size(DEFAULT_LEVEL)):
        return ByteModel(max(LEVELS))
    return ByteModel(max(level for level in LEVELS if bytemodel.block_size(level) <= usual))
