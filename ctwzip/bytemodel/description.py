"""A byte model as data. A stream names one of `presets.json`, or carries its own in the same form."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cache
from importlib.resources import files
from typing import Any

from ctwzip.bytemodel.bytetree import NIBBLES, ByteTree, checked_tree
from ctwzip.errors import FormatError

# The 32-bit summaries of the past that contexts are cut from: see `features.py`.
FEATURES = (
    *("recent", "older", "oldest", "match", "word", "word1", "word2", "shape"),
    *("above", "column", "followers", "nesting", "bases", "activity"),
)
MAX_CONTEXTS, MAX_SELECTORS, MAX_KEYS = 32, 6, 2


def _number(default: int, low: int, high: int) -> Any:
    return field(default=default, metadata={"range": (low, high)})


@dataclass(frozen=True)
class Pattern:
    """The bits of the past that tell one situation from another."""

    masks: tuple[int, ...]  # One for each feature.
    effort: int = _number(1, 1, 15)  # The least effort at which it is used.


@dataclass(frozen=True)
class Context(Pattern):
    """A pattern that learns which bytes follow it."""

    parent: int = _number(0, 0, MAX_CONTEXTS)  # A shorter context, counted from 1; 0 for none.
    # The weight, in 256ths, that it starts with against its parent. With 0 it only starts from the parent.
    stop_weight: int = _number(0, 0, 255)
    first_rate: int = _number(90, 1, 127)  # In 128ths: how far the first byte moves a new estimate.
    last_rate: int = _number(3, 1, 127)  # Low suits steady data, high suits drifting data.
    mix_share: int = _number(16, 0, 255)  # Its part of the first mixing weights.


@dataclass(frozen=True)
class Tuning:
    """Rates and thresholds. Fractions are in 32768ths."""

    rate_decay: int = _number(22000, 0, 32767)  # How soon an estimate slows from its first rate to its last.
    weight_memory: int = _number(27000, 0, 32767)  # Below one, a stop weight can switch back.
    weight_prior: int = _number(18000, 0, 32000)  # What a stop weight drifts back to.
    mix_start: int = _number(12000, 0, 16383)  # The first mixing weights add up to this, in 8192ths.
    mix_first_rate: int = _number(4000, 0, 32767)  # High helps small files.
    mix_short_rate: int = _number(900, 0, 32767)  # The rate that it settles at, for under 64 KiB of data,
    mix_long_rate: int = _number(400, 0, 32767)  # and for 8 MiB or more. Low helps steady data.
    mix_decay: int = _number(60, 0, 32767)  # How soon the mixer settles.
    echo_rate: int = _number(
        32767, 0, 32767
    )  # The share of that rate for echoes of the last exit and the match.
    selector_rate: int = _number(32767, 0, 32767)  # The share of it for selected weights.
    match_least: int = _number(5, 1, 32)  # The shortest match that is taken up.
    gate_least: int = _number(12, 1, 1024)  # The shortest match that may skip the model.
    match_enough: int = _number(16, 1, 32)  # A match this long is kept without a look for a longer one.


@dataclass(frozen=True)
class Description:
    contexts: tuple[Context, ...]
    selectors: tuple[Pattern, ...]  # Each picks a further set of mixing weights.
    keys: tuple[Pattern, ...]  # Each looks up a place where the past looked the same.
    tuning: Tuning
    tree: ByteTree = NIBBLES

    def at_effort(self, effort: int) -> "Description":
        """Without the patterns that need more effort. An orphan goes to its nearest remaining ancestor."""
        contexts: list[Context] = []
        heir = [0]
        for context in self.contexts:
            if context.effort <= effort:
                contexts.append(replace(context, parent=heir[context.parent]))
            heir.append(len(contexts) if context.effort <= effort else heir[context.parent])
        selectors, keys = (
            tuple(pattern for pattern in patterns if pattern.effort <= effort)
            for patterns in (self.selectors, self.keys)
        )
        return Description(tuple(contexts), selectors, keys, self.tuning, self.tree)


def parse_masks(text: str) -> tuple[int, ...]:
    """Read `"recent:ffff0000 word"`: features by name, each whole or under a hexadecimal mask."""
    masks = [0] * len(FEATURES)
    for term in text.split():
        name, _, mask = term.partition(":")
        masks[FEATURES.index(name)] = int.from_bytes(bytes.fromhex(mask or "ffffffff"), "big") & 0xFFFFFFFF
    return tuple(masks)


def _checked(kind: type, entry: dict[str, Any]) -> Any:
    result = kind(**{name: parse_masks(value) if name == "masks" else value for name, value in entry.items()})
    for number in fields(result):
        if "range" in number.metadata:
            low, high = number.metadata["range"]
            value = getattr(result, number.name)
            if type(value) is not int or not low <= value <= high:
                raise ValueError(f"{number.name} must be a whole number from {low} to {high}")
    return result


def from_entry(entry: dict[str, Any]) -> Description:
    """Build a description from decoded JSON, holding every field to its bounds."""
    contexts = tuple(_checked(Context, context) for context in entry["contexts"])
    selectors, keys = (
        tuple(_checked(Pattern, item) for item in entry[name]) for name in ("selectors", "keys")
    )
    if len(contexts) > MAX_CONTEXTS or len(selectors) > MAX_SELECTORS or len(keys) > MAX_KEYS:
        raise ValueError("it has too many patterns")
    if any(context.parent > earlier for earlier, context in enumerate(contexts)):
        raise ValueError("a context comes before its parent")
    tree = checked_tree(entry["tree"]) if "tree" in entry else NIBBLES
    return Description(contexts, selectors, keys, _checked(Tuning, entry["tuning"]), tree)


def from_json(text: bytes) -> Description:
    """The description that a stream carries."""
    try:
        return from_entry(json.loads(text))
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise FormatError(f"the model's description is not valid: {error}") from None


@cache
def presets() -> dict[str, dict[str, Any]]:
    """The listed descriptions by name, each with the `id` that streams know it by."""
    entries: dict[str, dict[str, Any]] = json.loads(files(__package__).joinpath("presets.json").read_bytes())
    return entries


@cache
def preset(identifier: int) -> Description:
    """The listed description that a stream names."""
    for entry in presets().values():
        if entry["id"] == identifier:
            return from_entry(entry)
    raise FormatError(f"byte model {identifier} is unknown: a newer ctwzip may read it")
