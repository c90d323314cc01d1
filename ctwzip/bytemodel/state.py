"""The memory of a running byte model, as the kernels see it."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ctwzip.bytemodel.bytetree import EXITS, MAX_GROUPS
from ctwzip.bytemodel.description import FEATURES, MAX_CONTEXTS, MAX_KEYS, MAX_SELECTORS
from ctwzip.bytemodel.settings import MAX_STRIDE

Model: TypeAlias = Any  # A record of `MODEL`.
Stream: TypeAlias = Any  # A record of `STREAM`.
Vectors: TypeAlias = NDArray[np.int16]


MARGIN = 2 * MAX_STRIDE + 66  # Zeros before the first byte, so that looking back needs no check.

# Contexts, then selectors, then keys: all are hashed together, eight to a vector.
PATTERNS = MAX_CONTEXTS + MAX_SELECTORS + MAX_KEYS
_TERMS = PATTERNS // 8 * len(FEATURES)

HISTORIES = 16  # What a slot remembers of its last visits.
MATCH_STATES = 16

# `Tables.vectors` begins with these areas, counted in vectors. Selected weights and slots follow.
PREDICTIONS = 0  # One half, then each context's prediction in this step.
FIRST_PACES = PREDICTIONS + 1 + MAX_CONTEXTS  # What each context's new slots start with.
INPUTS = FIRST_PACES + MAX_CONTEXTS  # The mixer's: each context, the match, and a constant.
MATCH_WEIGHTS = INPUTS + MAX_CONTEXTS + 2
HISTORY_WEIGHTS = MATCH_WEIGHTS + MATCH_STATES + 1  # Two for each context and history.
SELECTED_WEIGHTS = HISTORY_WEIGHTS + 2 * HISTORIES * MAX_CONTEXTS


def _record(*members: tuple[Any, ...]) -> np.dtype[np.void]:
    """A record that fills whole cache lines. Its vectors come first, which keeps them aligned."""
    size = np.dtype(list(members)).itemsize
    return np.dtype([*members, ("padding", "u1", 64 - size % 64)], align=True)


# One of the parts of the data that take turns, so that each works while the others wait for memory.
STREAM = _record(
    ("hashes", "u4", PATTERNS),  # Of each pattern, at this byte.
    ("checks", "u4", PATTERNS),  # Of each pattern and the group.
    ("slots", "u4", PATTERNS),
    ("features", "u4", len(FEATURES)),
    ("window", "u8"),  # The last eight bytes, the latest on top.
    *((name, "u4") for name in ("position", "end", "group", "line", "line_length", "column")),
    *((name, "u4") for name in ("match", "match_length", "misses", "gate")),
    ("lookups", "u4", MAX_KEYS),
)

MODEL = _record(
    # Constant vectors.
    ("paths", "i2", (EXITS, 16)),  # For each exit, -1 at the nodes on the way to it.
    ("turns", "i2", (EXITS, 16)),  # -1 where that way takes a 1.
    ("echoes", "i2", (EXITS + 1, 16)),  # A mixer input that points to the exit.
    ("last_rates", "i2", (MAX_CONTEXTS, 16)),
    ("salts", "u4", PATTERNS),
    ("term_masks", "u4", (_TERMS, 8)),
    ("term_factors", "u4", (_TERMS, 8)),
    # Vectors that change.
    ("mix_rates", "i2", (MAX_GROUPS, 16)),
    ("chances", "i2", 16),  # The mixer's output.
    ("estimates", "i2", (MAX_CONTEXTS, 2, 16)),  # The slots of this step, as they were read.
    # The description.
    ("term_features", "u4", _TERMS),
    ("term_ends", "u4", PATTERNS // 8),
    ("parents", "u4", MAX_CONTEXTS),
    ("weighted", "u4", MAX_CONTEXTS),
    *((name, "u4") for name in ("contexts", "selectors", "keys", "hash_vectors", "features_used", "stride")),
    *((name, "u4") for name in ("sample_size", "slot_shift", "first_slot", "selector_bits", "index_shift")),
    *(
        (name, "u4")
        for name in (
            "match_least",
            "gate_least",
            "match_enough",
            "skip_below",
            "summary_mask",
            "learning",
            "origin",
        )
    ),
    *((name, "i2") for name in ("rate_decay", "weight_memory", "weight_drift")),
    *((name, "i2") for name in ("mix_last_rate", "mix_decay", "echo_rate", "selector_rate", "dither")),
    # Notes from a step's prediction for its update.
    ("histories", "u4", MAX_CONTEXTS),
    ("weight_sets", "u4", MAX_SELECTORS),
    # Look-up tables.
    ("exits", "u2", (MAX_GROUPS, EXITS)),
    ("reciprocals", "u2", 256),
    ("next_history", "u1", (HISTORIES * EXITS, EXITS)),
    ("letters", "u1", 256),
    ("shapes", "u1", 256),
    ("roles", "u1", 256),
    ("match_states", "u1", 64),
    ("routes", "u1", (MAX_GROUPS, 256)),
)


class Tables(NamedTuple):
    """The parts of the model whose size follows the data."""

    vectors: Vectors
    seen: NDArray[
        np.uint8
    ]  # `MARGIN`, then the bytes coded so far, with zeros where a stream has yet to come.
    places: NDArray[np.uint32]  # From a key to the place in `seen` where it last occurred.
    gates: NDArray[np.uint32]  # How often a long match has failed after these bytes.
    followers: NDArray[np.uint16]  # The two bytes that last followed each byte, then each pair.
