"""What each part of the byte model earns in size and costs in time, added in turn to weighting alone."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from benchmarks.measure import print_table, timed
from benchmarks.suites.tune.candidates import order
from ctwzip.bytemodel.bytetree import NIBBLES
from ctwzip.bytemodel.choosing import choose_settings, plain_settings
from ctwzip.bytemodel.description import presets
from ctwzip.bytemodel.levels import LEVELS
from ctwzip.bytemodel.machine import Machine, read_only
from ctwzip.bytemodel.settings import Filter, Settings, write_settings
from ctwzip.bytemodel.survey import survey
from ctwzip.coder import Encoder

_LEVEL = LEVELS[6]
_FROZEN_MIXER = {"mix_first_rate": 0, "mix_short_rate": 0, "mix_long_rate": 0, "mix_start": 10_000}


def _stages(data: NDArray[np.uint8]) -> Iterator[tuple[str, NDArray[np.uint8], Settings]]:
    content, _ = max(survey(data), key=lambda run: run[1])
    plain = replace(plain_settings(content, _LEVEL, len(data)), streams=1, skip=0, filter=Filter.NONE)

    def using(entry: dict[str, Any]) -> Settings:
        return replace(plain, model=json.dumps(entry).encode(), tree=NIBBLES)

    chain = [
        {"masks": order(length), "parent": index, "stop_weight": 128, "mix_share": int(length == 6)}
        for index, length in enumerate((1, 2, 3, 4, 6))
    ]
    bare = {"contexts": chain, "selectors": [], "keys": [], "tuning": {}}
    yield "Weighting alone, orders 1, 2, 3, 4 and 6", data, using(bare | {"tuning": _FROZEN_MIXER})
    yield "+ a learnt mix of the orders and their echoes", data, using(bare)
    preset = presets()[content.kind]
    yield "+ the preset's contexts in their place", data, using(preset | {"selectors": [], "keys": []})
    yield "+ the match model", data, using(preset | {"selectors": []})
    yield "+ selected weights", data, using(preset)
    filtered, settings = choose_settings(data, content, _LEVEL)
    yield "+ the filter and a fitted byte tree", filtered, replace(settings, streams=1, skip=0)
    yield "+ the gate", filtered, replace(settings, streams=1)
    yield "+ interleaved streams (level 6)", filtered, settings


def _size(data: NDArray[np.uint8], settings: Settings) -> float:
    encoder = Encoder()
    Machine(settings, len(data)).encode(data, encoder)
    return len(encoder.finish()) + len(write_settings(replace(settings, model=3)))


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks parts", description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="files of one kind of content each")
    paths = parser.parse_args(argv).paths
    rows: dict[str, list[str]] = {}
    for path in paths:
        whole = read_only(np.fromfile(path, np.uint8))
        for name, data, settings in _stages(whole):
            _size(data[:1], settings)  # Loads the kernel.
            size, seconds = timed(lambda data=data, settings=settings: _size(data, settings))
            rows.setdefault(name, [name]).append(
                f"{8 * size / len(whole):.3f} / {seconds / len(whole) * 1e9:.0f}"
            )
    print_table(["Bits a byte / ns a byte", *(path.name for path in paths)], rows.values())
