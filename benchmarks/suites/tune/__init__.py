"""Tune a preset of the byte model on some files: which patterns at which effort, then the rates.

A released preset never changes, since stored files name it. Give a retuned one a new id, and keep the old
entry under another name.
"""

import argparse
import json
import math
from collections.abc import Iterator
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.suites.tune.candidates import BUDGETS, CANDIDATES, COSTS, STARTS, Candidate
from ctwzip.bytemodel.choosing import choose_settings
from ctwzip.bytemodel.description import Context, Tuning, presets
from ctwzip.bytemodel.levels import LEVELS
from ctwzip.bytemodel.machine import Machine, read_only
from ctwzip.bytemodel.survey import survey
from ctwzip.coder import Encoder

Entry = dict[str, Any]

_RANGES = {field.name: field.metadata.get("range") for field in (*fields(Context), *fields(Tuning))}
_TRADE_SPEED = {"gate_least", "match_enough"}  # Size alone would push these to their limits.
_LEAST_GAIN = 1e-4
_TUNED_EFFORT = 6
_FIRST_RATES = {"first_rate": 110, "last_rate": 1}


class Loss:
    """The mean log size of the files. Larger ones count for more, but not in proportion."""

    def __init__(self, paths: list[Path]) -> None:
        self._parts = []
        for path in paths:
            data = read_only(np.fromfile(path, np.uint8))
            content, _ = max(survey(data), key=lambda run: run[1])
            self._parts.append(choose_settings(data, content, LEVELS[6]))
        self._weights: Any = None

    def __call__(self, entry: Entry, effort: int = 15) -> float:
        bits = []
        for data, settings in self._parts:
            encoder = Encoder()
            settings = replace(settings, model=json.dumps(entry).encode(), effort=effort)
            Machine(settings, len(data)).encode(data, encoder)
            bits.append(encoder.bits)
        self._weights = np.sqrt(bits) if self._weights is None else self._weights
        return float(np.average(np.log(bits), weights=self._weights))


def describe(base: Entry, pool: list[Candidate], efforts: dict[Candidate, int]) -> Entry:
    """A description of the chosen candidates. An orphan goes to its nearest chosen ancestor."""
    entry = base | {role: [] for role in COSTS}
    heirs: dict[str | None, int] = {None: 0}
    for candidate in pool:
        if candidate in efforts:
            entry[candidate.role].append({"masks": candidate.masks, "effort": efforts[candidate]})
        if candidate.role == "contexts":
            parent = heirs[candidate.parent]
            heirs[candidate.masks] = len(entry["contexts"]) if candidate in efforts else parent
            if candidate in efforts:
                entry["contexts"][-1] |= {
                    "parent": parent,
                    "stop_weight": 200 * candidate.weighted,
                    **_FIRST_RATES,
                }
    return entry


def choose_patterns(name: str, base: Entry, loss: Loss) -> Entry:
    """Add the pattern that gains most for its cost, again and again."""
    pool, budgets = CANDIDATES[name], BUDGETS[name]
    efforts = {candidate: 1 for candidate in pool if candidate.masks in STARTS[name].get(candidate.role, ())}
    # Gains shrink as the model grows, so old ones serve as upper bounds.
    gains = {candidate: math.inf for candidate in pool if candidate not in efforts}
    spent = sum(COSTS[candidate.role] for candidate in efforts)
    current = loss(describe(base, pool, efforts))
    while affordable := [candidate for candidate in gains if spent + COSTS[candidate.role] <= budgets[-1]]:
        losses: dict[Candidate, float] = {}
        while (best := max(affordable, key=gains.__getitem__)) not in losses:
            losses[best] = loss(describe(base, pool, efforts | {best: 1}))
            gains[best] = (current - losses[best]) / COSTS[best.role]
        if gains.pop(best) < _LEAST_GAIN:
            break
        spent += COSTS[best.role]
        efforts[best] = 1 + sum(spent > budget + 1e-9 for budget in budgets)
        print(
            f"effort {efforts[best]}: {best.role} {best.masks!r} saves {current - losses[best]:.2%}",
            flush=True,
        )
        current = losses[best]
    return describe(base, pool, efforts)


def _knobs(entry: Entry) -> Iterator[tuple[list[Entry], str]]:
    """Each number to tune, with the places that hold it. Those of the contexts move together, then alone."""
    entry["tuning"] = asdict(Tuning(**entry["tuning"]))
    yield from (([entry["tuning"]], name) for name in entry["tuning"] if name not in _TRADE_SPEED)
    contexts = entry["contexts"]
    yield from ((contexts, name) for name in _FIRST_RATES)
    used = [context for context in contexts if context["effort"] <= _TUNED_EFFORT]
    yield from (
        ([context], "stop_weight") for context in used if context["stop_weight"] and context["parent"]
    )
    yield from (([context], name) for context in used for name in _FIRST_RATES)


def tune_numbers(entry: Entry, loss: Loss) -> None:
    """One round of coordinate descent, by factors."""
    current = loss(entry, _TUNED_EFFORT)
    for places, name in _knobs(entry):
        low, high = _RANGES[name]
        step = 1.25 if name in ("first_rate", "stop_weight", "weight_memory", "mix_start") else 1.7
        for factor in step, 1 / step:
            start = current
            while True:
                old = [place[name] for place in places]
                new = [min(max(round(value * factor + (factor - 1)), low, 1), high) for value in old]
                for place, value in zip(places, new, strict=True):
                    place[name] = value
                if new == old or (tried := loss(entry, _TUNED_EFFORT)) > current - _LEAST_GAIN:
                    for place, value in zip(places, old, strict=True):
                        place[name] = value
                    break
                current = tried
            if current < start:
                print(f"{name} = {places[0][name]} saves {start - current:.2%}", flush=True)
                break


def as_text(entries: dict[str, Entry]) -> str:
    """JSON with a line for each pattern and each group of a tree."""

    def show(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n" + ",\n".join(f"      {json.dumps(item)}" for item in value) + "\n    ]"
        return json.dumps(value)

    blocks = [
        f'  "{name}": {{\n'
        + ",\n".join(f'    "{key}": {show(value)}' for key, value in entry.items())
        + "\n  }"
        for name, entry in entries.items()
    ]
    return "{\n" + ",\n".join(blocks) + "\n}\n"


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks tune", description=__doc__)
    parser.add_argument("preset", choices=CANDIDATES)
    parser.add_argument("paths", nargs="+", type=Path, help="files of this kind, a few megabytes in all")
    parser.add_argument("-o", "--output", type=Path, required=True, help="where to write the tuned entry")
    parser.add_argument("--keep-patterns", action="store_true", help="tune only the numbers")
    parser.add_argument("--rounds", type=int, default=1, help="of tuning the numbers")
    options = parser.parse_args(argv)
    loss, entry = Loss(options.paths), presets()[options.preset]
    if not options.keep_patterns:
        entry = choose_patterns(options.preset, entry, loss)
    for _ in range(options.rounds):
        tune_numbers(entry, loss)
    options.output.write_text(as_text({options.preset: entry}))
