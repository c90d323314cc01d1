"""A byte model set up for one part of a block, and run over it in slices."""

from dataclasses import replace
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from ctwzip.bytemodel import state
from ctwzip.bytemodel.bytetree import EXITS, ByteTree, routes
from ctwzip.bytemodel.description import FEATURES, Description
from ctwzip.bytemodel.features import NESTING_ROLES
from ctwzip.bytemodel.loop import UNSTARTED, take_turns
from ctwzip.bytemodel.matching import FIRST_LENGTH_STATE, LENGTH_STEPS
from ctwzip.bytemodel.settings import Settings
from ctwzip.bytemodel.state import MARGIN, MODEL, STREAM, Model, Tables
from ctwzip.coder import Decoder, Encoder
from ctwzip.ticks import Tick, no_tick

_TURNS_A_SLICE = 1 << 16
_ECHO = 4096  # Two bits of log-odds.
_NO_DATA = np.frombuffer(b"", np.uint8)


class Machine:
    """A fresh model with room for `length` bytes."""

    def __init__(self, settings: Settings, length: int) -> None:
        self._streams = settings.streams
        description = settings.description
        blank, head = _blank_model(description, settings.effort, settings.tree)
        record = _aligned(len(blank), np.uint8)
        record[:] = blank
        self._model = model = record.view(MODEL)[0]

        bits = settings.slot_bits
        selector_bits, summary_bits, index_bits = min(bits - 4, 11), min(bits, 16), min(bits + 2, 22)
        first_slot = state.SELECTED_WEIGHTS + (int(model["selectors"]) << selector_bits) * (
            int(model["contexts"]) + 2
        )
        model["first_slot"], model["slot_shift"] = first_slot, 32 - bits
        model["selector_bits"], model["index_shift"] = selector_bits, 32 - index_bits
        model["summary_mask"] = (1 << summary_bits) - 1
        model["stride"], model["sample_size"] = settings.stride, settings.sample_size
        long = min(max(length.bit_length() - 16, 0), 8)
        rates = description.tuning.mix_short_rate, description.tuning.mix_long_rate
        model["mix_last_rate"] = _mix_rate(model, ((8 - long) * rates[0] + long * rates[1]) // 8)
        model["skip_below"] = settings.skip and 65536 >> settings.skip
        self._tables = Tables(
            vectors=_aligned(16 * (first_slot + (2 << bits)), np.int16),
            seen=np.zeros(MARGIN + length + 1, np.uint8),
            places=np.zeros(1 << index_bits, np.uint32),
            gates=np.zeros(1 + (1 << summary_bits), np.uint32),
            followers=np.zeros(256 + (1 << summary_bits), np.uint16),
        )
        self._tables.vectors[: len(head)] = head

    def encode(self, data: NDArray[np.uint8], encoder: Encoder, tick: Tick = no_tick, start: int = 0) -> None:
        """Code `data`, which stands `start` bytes into the room."""
        self._run(read_only(data), start, len(data), encoder, tick)

    def decode(self, length: int, decoder: Decoder, tick: Tick = no_tick) -> NDArray[np.uint8]:
        self._run(_NO_DATA, 0, length, decoder, tick)
        return self._tables.seen[MARGIN : MARGIN + length]

    def freeze(self, start: int, length: int) -> None:
        """Stop learning, and clear room for `length` bytes after the first `start`."""
        self._model["learning"] = False
        seen, end = self._tables.seen, MARGIN + start + length + 1
        seen = seen if len(seen) >= end else np.resize(seen, end)
        seen[MARGIN + start :] = 0
        self._tables = self._tables._replace(seen=seen)

    def _run(
        self, data: NDArray[np.uint8], start: int, left: int, coder: Encoder | Decoder, tick: Tick
    ) -> None:
        self._model["origin"] = origin = MARGIN + start
        # Each stream starts at a whole record and a whole sample.
        unit = max(int(self._model["stride"]), 1) * int(self._model["sample_size"])
        starts = [origin + left * index // self._streams // unit * unit for index in range(self._streams)]
        streams = _aligned(self._streams, STREAM)
        streams["position"] = streams["line"] = starts
        streams["end"] = [*starts[1:], origin + left]
        streams["group"], streams["misses"] = UNSTARTED, 0xFFFF
        while left:
            before = left
            left = take_turns(
                self._model, streams, self._tables, data, coder.channel, _TURNS_A_SLICE // len(streams)
            )
            coder.drain()
            tick(before - left)


def read_only(data: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """numba would compile each kernel again for writable data."""
    view = np.ascontiguousarray(data).view()
    view.flags.writeable = False
    return view


def _aligned(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that start on a cache line."""
    size = count * np.dtype(dtype).itemsize
    raw = np.zeros(size + 64, np.uint8)
    return raw[-raw.ctypes.data % 64 :][:size].view(dtype)


@lru_cache(maxsize=32)
def _blank_model(
    description: Description, effort: int, tree: ByteTree | None
) -> tuple[NDArray[np.uint8], NDArray[np.int16]]:
    """The bytes of a model before any data, and the first of its vectors."""
    description = replace(description.at_effort(effort), tree=tree or description.tree)
    blank = _constant_model().copy()
    model = blank.view(MODEL)[0]
    tuning, contexts = description.tuning, description.contexts
    _set_patterns(model, description)
    model["exits"][: len(description.tree)] = description.tree
    model["routes"][: len(description.tree)] = routes(description.tree)
    for name in set(vars(tuning)) & set(MODEL.names or ()):
        model[name] = getattr(tuning, name)
    model["weight_drift"] = (32767 - tuning.weight_memory) * tuning.weight_prior >> 15
    model["mix_rates"] = _mix_rate(model, tuning.mix_first_rate)

    head = np.zeros((state.SELECTED_WEIGHTS, 16), np.int16)
    head[state.INPUTS + len(contexts) + 1] = _ECHO
    first_weights = head[state.HISTORY_WEIGHTS :: 2].reshape(-1, state.HISTORIES, 16)
    shares = max(sum(context.mix_share for context in contexts), 1)
    for index, context in enumerate(contexts):
        first_weights[index] = 2 * tuning.mix_start * context.mix_share // shares
        model["parents"][index] = context.parent
        model["weighted"][index] = context.stop_weight > 0
        model["last_rates"][index] = context.last_rate << 8
        head[state.FIRST_PACES + index, 1:] = context.first_rate << 8 | context.stop_weight
    return blank, head.ravel()


def _mix_rate(model: Model, rate: int) -> int:
    """A description gives rates for ten inputs. With more, each must move less."""
    return min(10 * rate // (int(model["contexts"]) + 2), 32767)


def _set_patterns(model: Model, description: Description) -> None:
    """List, for each vector of eight patterns, the features that any of them uses."""
    patterns = [*description.contexts, *description.selectors, *description.keys]
    model["contexts"], model["selectors"] = len(description.contexts), len(description.selectors)
    model["keys"], model["hash_vectors"] = len(description.keys), -(-len(patterns) // 8)
    masks = np.zeros((state.PATTERNS, len(FEATURES)), np.uint32)
    masks[: len(patterns)] = np.reshape([pattern.masks for pattern in patterns], (-1, len(FEATURES)))
    by_vector = masks.reshape(-1, 8, len(FEATURES)).transpose(0, 2, 1)
    vectors, features = np.nonzero(by_vector.any(axis=2))
    model["term_features"][: len(features)] = features
    model["term_masks"][: len(features)] = by_vector[vectors, features]
    model["term_factors"][: len(features)] = (0x2F0B4A87 + features[:, None] * 0x1B873592) & 0xFFFFFFFF
    model["term_ends"] = np.searchsorted(vectors, np.arange(len(by_vector)), side="right")
    model["features_used"] = sum(1 << feature for feature in set(features.tolist()))


@cache
def _constant_model() -> NDArray[np.uint8]:
    """The bytes of a model that has only the tables that all share."""
    blank = np.zeros(MODEL.itemsize, np.uint8)
    model = blank.view(MODEL)[0]
    model["learning"] = True
    model["salts"] = np.arange(1, state.PATTERNS + 1) * 0x9E3779B1 & 0xFFFFFFFF
    model["reciprocals"] = 65535 // np.arange(1, 257)
    model["match_states"] = FIRST_LENGTH_STATE + np.searchsorted(LENGTH_STEPS, np.arange(64), side="right")
    for way in range(EXITS):
        for level in range(4):
            node, turn = (EXITS + way) >> level + 1, way >> level & 1
            model["paths"][way, node], model["turns"][way, node] = -1, -turn
            model["echoes"][way, node] = _ECHO if turn else -_ECHO

    # A history's high four bits: 0 when new, else a 1 and then up to three flags for "the exit was repeated".
    history, taken = np.ogrid[: state.HISTORIES * EXITS, :EXITS]
    flags = history >> 4 << 1 | (history & 15 == taken)
    model["next_history"] = np.where(history < 16, 1, np.where(flags < 16, flags, flags & 7 | 8)) << 4 | taken

    model["shapes"], model["letters"][128:] = np.arange(256), np.arange(128, 256)
    for first, last in b"az", b"AZ", b"09":
        model["shapes"][first : last + 1] = first
    model["shapes"][128:] = ord("a")
    model["letters"][65:91] = model["letters"][97:123] = np.arange(97, 123)
    for role, members in NESTING_ROLES.items():
        model["roles"][list(members)] = role
    return blank
