"""The patterns that the tuner may choose from, and what each effort may spend on them."""

from typing import NamedTuple


class Candidate(NamedTuple):
    role: str  # "contexts", "selectors" or "keys".
    masks: str
    parent: str | None = None
    weighted: bool = False


def order(length: int) -> str:
    """The last `length` bytes."""
    sizes = {name: min(length - 4 * index, 4) for index, name in enumerate(("recent", "older", "oldest"))}
    return " ".join(
        name if size == 4 else f"{name}:{'ff' * size:0<8}" for name, size in sizes.items() if size > 0
    )


def bases(length: int) -> str:
    return f"bases:{0xFFFFFFFF << 32 - 2 * length & 0xFFFFFFFF:08x}"


def tree(*chain: str) -> list[Candidate]:
    """Contexts that are weighed, each against the one before."""
    return [
        Candidate("contexts", masks, parent, True)
        for parent, masks in zip((None, *chain), chain, strict=False)
    ]


def under(parent: str | None, *patterns: str) -> list[Candidate]:
    return [Candidate("contexts", masks, parent) for masks in patterns]


def selectors(*patterns: str) -> list[Candidate]:
    return [Candidate("selectors", masks) for masks in patterns]


def keys(*patterns: str) -> list[Candidate]:
    return [Candidate("keys", masks) for masks in patterns]


O0, O1, O2, O3 = map(order, range(4))
GUESS, MATCH, COLUMN, ABOVE = "match:ff000000", "match:ffff0000", "column:ffff0000", "above:00ff0000"
WORD, PLACE, LINE_END = f"word {O1}", "activity:000000ff", "column:00000010"
FOLLOWERS = (f"followers:ffff0000 {O1}", f"followers:0000ffff {O1}", "followers:ff00ff00")
SPARSE = ("00ff0000", "00ffff00", "0000ffff", "ff00ff00", "ff0000ff", "00ffffff", "0000ff00", "f0f0f0f0")

_BINARY = [
    *tree(*map(order, (0, 1, 2, 3, 4, 5, 6, 8))),
    *under(O0, *(f"recent:{mask}" for mask in SPARSE), "recent:000000ff column:00000003"),
    *under(O0, "recent:000000ff older:000000ff column:00000007"),
    *under(O1, MATCH, f"{GUESS} {O1}", WORD, *FOLLOWERS, "shape"),
    *under(O2, f"followers:0000ffff {O2}", "word word1", f"{GUESS} {O2}"),
    *selectors(O0, O1, MATCH, "match:00ffff00", "recent:00ff0000", "recent:c0c0c0c0", "column:00000007"),
    *keys(order(4), order(8)),
]

_TEXT = [
    *tree(*map(order, (0, 1, 2, 3, 4, 5, 6, 8, 12))),
    *under(O2, WORD, f"{GUESS} {O2}", f"followers:0000ffff {O2}"),
    *under(WORD, f"{WORD} word1", f"{WORD} word2", "shape word", "nesting word"),
    *under(f"{WORD} word1", f"{WORD} word1 word2", "shape:ffffff00 word word1"),
    *under(O1, MATCH, *FOLLOWERS, "shape", f"{ABOVE} {O1}", f"{COLUMN} shape:ff000000"),
    *under(O1, "nesting:ff0000ff shape:ffff0000", f"column:0000ff00 {WORD}", "recent:00ffff00"),
    *under(O1, f"above:ffffff00 {COLUMN}", "word1 shape:ff000000"),
    *selectors(O0, O1, MATCH, "match:00ffff00", "shape:ffff0000", "nesting:ff0000ff", COLUMN),
    *keys(order(4), order(8)),
]

CANDIDATES = {
    "text": _TEXT,
    "words": _TEXT,
    "binary": _BINARY,
    "x86": _BINARY,
    "records": [
        *tree(COLUMN, f"{COLUMN} {O1}", f"{COLUMN} {O1} {ABOVE}", f"{COLUMN} {O2} {ABOVE}"),
        *tree(*map(order, (1, 2, 3, 4, 6))),
        *under(COLUMN, f"{COLUMN} {ABOVE}", f"{COLUMN} above:00ff00ff", f"{COLUMN} above:ffff0000"),
        *under(COLUMN, f"{COLUMN} recent:00ff0000", f"{COLUMN} {GUESS}", f"{COLUMN} {O2}"),
        *under(None, "above:00ff00ff", "above:ffff0000 recent:0f000000", "above:c0ff03ff recent:03000000"),
        *under(O1, f"{ABOVE} {O1}", f"above:ffffff00 {O1}", "above:e0ff07ff recent:0f000000", MATCH),
        *under(O1, *FOLLOWERS, WORD, "recent:00ffff00"),
        *selectors(O0, COLUMN, O1, ABOVE, MATCH),
        *keys(order(6)),
    ],
    "samples": [
        *tree(PLACE, "activity:fc0000ff", f"activity:fe0000ff {O1}", f"activity:fefcfcff {O1}"),
        *under("activity:fc0000ff", "activity:ff0000ff", "activity:00fefeff", f"activity:00fe00ff {O1}"),
        *under(f"activity:fe0000ff {O1}", f"{PLACE} {O2}", f"{PLACE} {O3}", f"{PLACE} {ABOVE} {O1}"),
        *under(f"activity:fe0000ff {O1}", f"{PLACE} recent", f"{COLUMN} {O1}", f"{PLACE} above:00ff00ff"),
        *selectors(PLACE, "activity:fc0000ff", f"{PLACE} {O1}"),
        *keys(order(8)),
    ],
    "dna": [
        *tree(LINE_END, *(f"{LINE_END} {bases(length)}" for length in (1, 2, 3, 4, 6, 9, 11, 12, 16))),
        *under(LINE_END, O1, O3, f"{LINE_END} {MATCH}", f"{LINE_END} match:ff00ff00"),
        *selectors(LINE_END, "match:00ffff00"),
        *keys(bases(12)),
    ],
}

# Each preset starts from these, so that every effort has a tree. A greedy start picks too long an order.
_TEXT_START = {"contexts": (O1, O3, order(5)), "keys": (order(8),)}
STARTS = {
    "text": _TEXT_START,
    "words": _TEXT_START,
    "binary": {"contexts": (O1, O3)},
    "x86": {"contexts": (O1, O2)},
    "records": {"contexts": (COLUMN, f"{COLUMN} {O1} {ABOVE}")},
    "samples": {"contexts": ("activity:fc0000ff", f"activity:fefcfcff {O1}")},
    "dna": {"contexts": (f"{LINE_END} {bases(2)}", f"{LINE_END} {bases(11)}")},
}

# In the time of one context.
COSTS = {"contexts": 1.0, "selectors": 0.6, "keys": 0.6}

# What efforts 1 to 9 may cost. Text takes fewer steps a byte, so it can afford more at each.
BUDGETS = dict.fromkeys(CANDIDATES, (2.6, 3.6, 4.2, 4.8, 5.8, 6.8, 7.8, 10, 13)) | {
    "text": (4.2, 4.2, 5.2, 6.2, 7.2, 8.2, 9.2, 12, 15),
    "words": (3.6, 4.2, 5.2, 6.2, 7, 7.8, 8.8, 12, 15),
    "samples": (3, 3, 3, 3, 3, 3.6, 4.6, 5.6, 7),
    "dna": (3.2, 3.6, 4.2, 4.8, 5.8, 6.8, 7.8, 10, 13),
}
